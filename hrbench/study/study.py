"""A study with every manifest that it uses, overridden and typed. `study.schema.json` describes its fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hrbench.data.spec import DatasetSpec
from hrbench.digests import digest
from hrbench.engines.request import Sampling
from hrbench.engines.spec import EngineSpec
from hrbench.errors import InputError, nearest
from hrbench.manifests.catalog import FOLDERS, Catalog, Manifest, checked
from hrbench.manifests.merging import Layer
from hrbench.models.prompts import Prompt
from hrbench.models.spec import ModelSpec
from hrbench.resources import REFERENCE_RESULTS
from hrbench.strategies.spec import MethodSpec
from hrbench.study.overrides import EVERY, command_line_layer, patches
from hrbench.study.runs import Run, Scope, distinct, expand
from hrbench.train.recipe import Recipe

AXES = {"models": "model", "methods": "method", "datasets": "dataset"}


@dataclass(frozen=True)
class Table:
    title: str
    scope: Scope


@dataclass(frozen=True)
class Departure:
    text: str
    scope: Scope
    flag: bool


class Study:
    def __init__(self, name: str, settings: Sequence[str] = ()) -> None:
        path = Catalog([Path("manifests").resolve()]).find("study", name, "study")
        layers = (*Catalog.around(path).layers("study", path), *map(command_line_layer, settings))
        self._manifest = manifest = checked("study", path.stem, layers)
        fields = manifest.fields
        # The folders of the studies that it extends are searched too, the nearest first.
        files = [Path(layer.origin) for layer in reversed(layers[: len(layers) - len(settings)])]
        self._catalog = Catalog.around(*files, first=[Path(folder) for folder in fields.get("folders", ())])
        self._prompts: dict[str, Prompt] = {}
        self._fitted: dict[tuple[str, str], MethodSpec] = {}
        self._loaded: dict[str, object] = {"study": fields}

        self.id = manifest.id
        self.about: str = fields.get("description", "")
        self.runs = expand(manifest)
        self.average_over = tuple(fields["datasets"])
        engine = fields.get("engine", {})
        self.engine = EngineSpec(**engine | {"arguments": tuple(engine.get("arguments", ()))})
        self.seed: int = fields.get("seed", 0)
        self.shards: int = fields.get("shards", 1)
        self.train_limit: int | None = fields.get("train_limit")
        self.uncharged = frozenset(fields.get("uncharged", ()))
        self.reference: str | None = fields.get("reference")
        self.held_to_numbers: bool = fields.get("held_to_numbers", True)
        self.replaced: Mapping[str, Mapping[str, str]] = {"models": {}, "datasets": {}} | fields.get(
            "replace", {}
        )
        self.tables = {
            id: Table(table["title"], Scope.from_fields(table))
            for id, table in fields.get("tables", {}).items()
        }
        self.departures = [
            Departure(item["text"], Scope.from_fields(item), item.get("flag", False))
            for item in fields.get("departures", {}).values()
        ]

        self._models = self._load_axis("models")
        self._methods = self._load_axis("methods")
        self.models = {id: ModelSpec.from_manifest(found) for id, found in self._models.items()}
        self.methods = {id: MethodSpec.from_manifest(found) for id, found in self._methods.items()}
        self.datasets = {
            id: DatasetSpec.from_manifest(id, found.fields)
            for id, found in self._load_axis("datasets").items()
        }
        self.recipes: dict[str, Recipe] = {}
        for method in self.methods.values():
            for id in method.recipes:
                self._add_recipe(id, self._methods[method.id].where("roles"))
        self._check_names()

    @property
    def reference_folder(self) -> Path | None:
        # Joining leaves an absolute path as it is.
        return REFERENCE_RESULTS / self.reference if self.reference else None

    @property
    def digest(self) -> str:
        """Of every manifest's fields, names and notes included."""
        return digest(self._loaded)

    def prompt(self, model: str, id: str, asker: str = "prompt") -> Prompt:
        """The wording that a model gets for a prompt: its own, or the common one."""
        manifest = self._models[model]
        own = manifest.fields.get("prompts", {}).get(id)
        if isinstance(own, Mapping):
            return Prompt.from_fields(id, own, manifest.where("prompts", id))
        if own:
            id, asker = own, manifest.where("prompts", id)
        if id not in self._prompts:
            found = self._load("prompt", id, asker)
            self._prompts[id] = Prompt.from_fields(id, found.fields, found.layers[-1].origin)
        return self._prompts[id]

    def method(self, model: str, id: str) -> MethodSpec:
        """A method with the parameters that differ on this model."""
        if (model, id) not in self._fitted:
            manifest, self._fitted[model, id] = self._methods[id], self.methods[id]
            source = self.replaced.get("methods", {}).get(id, id)
            if own := self._models[model].fields.get("parameters", {}).get(source):
                layer = Layer(self._models[model].where("parameters", source), {"parameters": own})
                self._fitted[model, id] = MethodSpec.from_manifest(
                    checked("method", id, (*manifest.layers, layer))
                )
        return self._fitted[model, id]

    def prompts(self, model: str, method: str) -> dict[str, Prompt]:
        """The prompt arguments of a method's strategy."""
        manifest = self._methods[method]
        return {
            name: self.prompt(model, id, manifest.where("prompts", name))
            for name, id in self.methods[method].prompts.items()
        }

    def sampling(self, run: Run) -> Sampling:
        own = self._manifest.fields.get("sampling", {})
        return Sampling(**{**own, **self.models[run.model].sampling, **self.methods[run.method].sampling})

    def lineage(self, recipe: str) -> list[str]:
        """A recipe, after those that it continues from."""
        earlier = self.recipes[recipe].after
        return [*(self.lineage(earlier) if earlier else ()), recipe]

    def _load(self, kind: str, id: str, asker: str) -> Manifest:
        section = FOLDERS[kind]
        source = self.replaced.get(section, {}).get(id, id)
        changes: list[Layer] = patches(self._manifest.layers, section, source)
        if source != id:
            # A stand-in keeps the name of what it replaces, and none of that one's overrides.
            name = self._catalog.load(kind, id, asker).fields.get("name", id)
            changes.append(Layer(self._manifest.where("replace", section), {"name": name}))
            asker = self._manifest.where("replace", section, id)
        found = self._catalog.load(kind, source, asker, changes)
        self._loaded[f"{kind} {id}"] = found.fields
        return Manifest(id, found.fields, found.layers)

    def _load_axis(self, axis: str) -> dict[str, Manifest]:
        askers: dict[str, str] = {}
        if axis == "datasets":
            askers = dict.fromkeys(self.average_over, self._manifest.where("datasets"))
        for name, grid in self._manifest.fields["runs"].items():
            for id in grid.get(axis, ()):
                askers.setdefault(id, self._manifest.where("runs", name, axis))
        return {id: self._load(AXES[axis], id, asker) for id, asker in askers.items()}

    def _add_recipe(self, id: str, asker: str, later: tuple[str, ...] = ()) -> None:
        if id in later:
            raise InputError(f"{asker}: a cycle: {' -> '.join((*later, id))}.")
        if id in self.recipes:
            return
        manifest = self._load("training", id, asker)
        recipe = self.recipes[id] = Recipe.from_manifest(manifest)
        found = self._load("dataset", recipe.dataset, manifest.where("dataset"))
        self.datasets[recipe.dataset] = DatasetSpec.from_manifest(recipe.dataset, found.fields)
        if recipe.after:
            self._add_recipe(recipe.after, manifest.where("after"), (*later, id))
            if recipe.lora != self.recipes[recipe.after].lora:
                raise manifest.fault(
                    "lora", message=f"must be the same as in {recipe.after}, which it continues."
                )

    def _check_names(self) -> None:
        """A name that matches nothing would be ignored without a word."""
        manifest, fields = self._manifest, self._manifest.fields
        for block in ("overrides", "replace"):
            for kind, section in FOLDERS.items():
                for id in set(fields.get(block, {}).get(section, ())) - {EVERY}:
                    self._catalog.find(kind, id, manifest.where(block, section, id))
        for block in ("tables", "departures"):
            for name, item in fields.get(block, {}).items():
                for axis, kind in AXES.items():
                    for id in set(item.get(axis, ())) - set(distinct(self.runs, kind)):
                        self._catalog.find(kind, id, manifest.where(block, name, axis))
        if self.reference_folder and not self.reference_folder.is_dir():
            known = [path.name for path in REFERENCE_RESULTS.iterdir() if path.is_dir()]
            name = str(self.reference)
            raise InputError(f"{manifest.where('reference')}: no folder '{name}'. {nearest(name, known)}")
