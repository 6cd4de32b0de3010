"""A study with every manifest that it uses, overridden and typed. `study.schema.json` has its fields."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from hrbench.base.digests import digest
from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.base.price import Price
from hrbench.engines.kinds import ENGINE_KINDS, EngineKind
from hrbench.engines.request import Sampling
from hrbench.engines.spec import EngineSpec
from hrbench.engines.vllm.arguments import deciding
from hrbench.errors import InputError
from hrbench.manifests.catalog import SUFFIXES, Manifest, Snapshot, checked
from hrbench.manifests.merging import Layer
from hrbench.manifests.method_names import MethodName, base_of
from hrbench.models.modes import Mode
from hrbench.models.prompts import Prompt
from hrbench.models.spec import ModelSpec
from hrbench.strategies.spec import MethodSpec
from hrbench.study.fit import describe_left_out, left_out
from hrbench.study.judge_spec import JudgeSpec, read_judge
from hrbench.study.named_ids import check_names, read_baselines
from hrbench.study.overrides import read_sampling_rules
from hrbench.study.own_functions import load_dataset
from hrbench.study.recipe import Recipe
from hrbench.study.runs import AXES, Run, Scope, expand, read_grids
from hrbench.study.selected_datasets import dataset_paths
from hrbench.study.selected_methods import SELECTED, function_manifest, selected_grid
from hrbench.study.selected_models import found_models
from hrbench.study.selection import Selection
from hrbench.study.study_catalog import StudyCatalog


@dataclass(frozen=True)
class TableSpec:
    title: str
    scope: Scope
    columns: tuple[str | Mapping[str, str], ...]


@dataclass(frozen=True)
class Departure:
    text: str
    scope: Scope
    flag: bool


@dataclass(frozen=True)
class TokenEstimate:
    tokens: int
    basis: str
    no_think_tokens: int | None = None


class Study:
    def __init__(self, selection: Selection, snapshot: Snapshot | None = None) -> None:
        self.snapshot = snapshot or Snapshot()
        self._catalog = catalog = StudyCatalog(selection, self.snapshot)
        self._manifest = manifest = catalog.study
        fields = manifest.fields
        self._prompts: dict[str, Prompt] = {}
        self._fitted: dict[tuple[str, str], MethodSpec] = {}

        self.id = manifest.id
        self.about: str = fields.get("description", "")
        self.switches = tuple(fields.get("switches", ()))
        self._functions = selection.functions
        self._grids = read_grids(manifest)
        self.paths = dataset_paths(catalog, selection.datasets)
        """The path that the selectors gave for each dataset that they did not name by its id."""
        self.found = found_models(catalog, selection)
        if (added := selected_grid(catalog, self._grids, self.by_ids(selection))).methods:
            self._grids[SELECTED] = added
        self.method_names = {name.id: name for grid in self._grids.values() for name in grid.methods}
        self.runs: tuple[Run, ...] = expand(manifest, self._grids)
        self.average_over = tuple(fields.get("datasets", added.datasets))
        engine = fields.get("engine", {})
        self.engine = EngineSpec(**engine | {"arguments": tuple(engine.get("arguments", ()))})
        self.seed: int = fields.get("seed", 0)
        self.shards: int | None = fields.get("shards")
        self.train_limit: int | None = fields.get("train_limit")
        self.token_ceiling: int | None = fields.get("token_ceiling")
        self.max_failed_percent: float = fields.get("max_failed_percent", 2)
        self.estimate = TokenEstimate(**fields["estimate"]) if "estimate" in fields else None
        self.uncharged = frozenset(fields.get("uncharged", ()))
        self.reference: str | None = fields.get("reference")
        self.held_to_numbers: bool = fields.get("held_to_numbers", True)
        self.replaced = {axis: catalog.replaced(axis) for axis in AXES}
        self.tables = {
            id: TableSpec(table["title"], Scope.from_fields(table), tuple(table.get("columns", ())))
            for id, table in fields.get("tables", {}).items()
        }
        self.departures = [
            Departure(item["text"], Scope.from_fields(item), item.get("flag", False))
            for item in fields.get("departures", {}).values()
        ]

        self._models = self._load_axis("models")
        self._methods = self._load_axis("methods")
        price: dict[str, Any] = {"price": Price(**fields["price"])} if "price" in fields else {}
        self.models = {id: replace(ModelSpec.from_manifest(one), **price) for id, one in self._models.items()}
        self.methods = {id: self._method_spec(found) for id, found in self._methods.items()}
        self.datasets = {id: load_dataset(found) for id, found in self._load_axis("datasets").items()}
        self.recipes: dict[str, Recipe] = {}
        for method in self.methods.values():
            for id in method.recipes:
                self._add_recipe(id, self._methods[method.id].where("roles"))
        self._run_as = self._read_run_as()
        self._sampling_rules = read_sampling_rules(manifest, self.models.values(), selection.set)
        named = selection.method_names
        self._unfit = left_out(self, {name.id for name in added.methods if name not in named})
        self.runs = tuple(run for run in self.runs if (run.model, run.method) not in self._unfit)
        self.judge = read_judge(catalog, self.datasets) if "model" in fields.get("judge", ()) else None
        self.report: Mapping[str, Any] = fields.get("report", {})
        self.baselines = read_baselines(catalog, self._methods)
        check_names(catalog, self.runs, self.methods)

    @property
    def notes(self) -> list[str]:
        """What was decided for the user, which `plan` and `run` say."""
        files = (id for id, name in self.paths.items() if not name.lower().endswith(SUFFIXES))
        return [
            *(model.note for model in self.found.values()),
            *(self.datasets[id].about for id in files),
            *describe_left_out(self._unfit),
            *filter(None, [self._catalog.passed_over()]),
        ]

    @property
    def reference_folder(self) -> Path | None:
        # Joining leaves an absolute path as it is.
        return REFERENCE_RESULTS / self.reference if self.reference else None

    @property
    def digest(self) -> str:
        """The digest of every manifest's fields, names and notes included."""
        return digest(self._catalog.loaded)

    def by_ids(self, selection: Selection) -> Selection:
        """The selection with ids in place of its paths."""
        ids = {name: id for id, name in self.paths.items()}
        models = {model.given_as: id for id, model in self.found.items()}
        return replace(
            selection,
            models=tuple(models.get(name, name) for name in selection.models),
            datasets=tuple(ids.get(name, name) for name in selection.datasets),
        )

    def prompt(self, model: str, id: str, asker: str = "prompt") -> Prompt:
        """The wording that a model gets for a prompt: its own, or the common one."""
        manifest = self._models[model]
        own = manifest.fields.get("prompts", {}).get(id)
        if isinstance(own, Mapping):
            return Prompt.from_fields(id, own, manifest.where("prompts", id))
        if own:
            id, asker = own, manifest.where("prompts", id)
        elif id == "router" and (efforts := self.models[model].efforts):
            return self.prompt(model, "router_ladder", asker).offering(efforts)
        if id not in self._prompts:
            found = self._catalog.overridden("prompt", id, asker)
            self._prompts[id] = Prompt.from_fields(id, found.fields, found.layers[-1].origin)
        return self._prompts[id]

    def method(self, model: str, id: str) -> MethodSpec:
        """What runs under a method's id on this model, with the parameters that differ there."""
        id = self._run_as.get((model, id), id)
        if (model, id) not in self._fitted:
            manifest, self._fitted[model, id] = self._methods[id], self.methods[id]
            source = self.replaced["methods"].get(base_of(id), base_of(id))
            if own := self._models[model].fields.get("parameters", {}).get(source):
                layer = Layer(self._models[model].where("parameters", source), {"parameters": own})
                layers = (*manifest.layers, layer, *self._swept(id))
                self._fitted[model, id] = self._method_spec(checked("method", id, layers))
        return self._fitted[model, id]

    def prompts(self, model: str, method: str) -> dict[str, Prompt]:
        """The prompt arguments of a method's strategy."""
        method = self._run_as.get((model, method), method)
        manifest = self._methods[method]
        return {
            name: self.prompt(model, id, manifest.where("prompts", name))
            for name, id in self.methods[method].prompts.items()
        }

    def sampling(self, run: Run, mode: Mode = Mode.THINK) -> Sampling:
        model = self.models[run.model]
        settings = {**self._manifest.fields.get("sampling", {}), **model.sampling}
        for rule in self._sampling_rules:
            settings |= rule.settings if run in rule.scope and rule.covers(model, mode) else {}
        sampling = Sampling(**{**settings, **self.method(run.model, run.method).sampling})
        room = model.hosted and model.hosted.longest_reply
        return replace(sampling, max_tokens=min(sampling.max_tokens, room)) if room else sampling

    def mode_sampling(self, run: Run) -> dict[str, Sampling]:
        """The sampling of each mode that differs from that of thinking."""
        thinking = self.sampling(run)
        found = {name: self.sampling(run, Mode(name)) for name in self.models[run.model].modes}
        return {name: each for name, each in found.items() if each != thinking}

    @property
    def local_engine(self) -> EngineKind:
        return ENGINE_KINDS[self.engine.kind]

    def engine_kind(self, model: str) -> str:
        return "hosted" if self.models[model].hosted else self.engine.kind

    def server_arguments(self, model: str) -> Mapping[str, Sequence[str]]:
        """The vLLM arguments that can change a reply. With `engine.url` they describe that server."""
        given = [*self.models[model].serve_arguments, *self.engine.arguments]
        return deciding(given) if self.local_engine.is_server and not self.models[model].hosted else {}

    def judge_of(self, dataset: str) -> JudgeSpec | None:
        judge = self.judge
        return judge if judge and judge.enabled and dataset in judge.datasets else None

    def recipe_prompts(self, model: str, recipe: str) -> dict[str, Prompt]:
        prompts = self.recipes[recipe].prompts
        return {
            name: self.prompt(model, id, f"training {recipe}: prompts.{name}") for name, id in prompts.items()
        }

    def trainings(self, method: str) -> list[str]:
        """The recipes that a method needs, each after those that it continues from."""
        return [step for recipe in self.methods[method].recipes for step in self.lineage(recipe)]

    def lineage(self, recipe: str) -> list[str]:
        """A recipe, after those that it continues from."""
        earlier = self.recipes[recipe].after
        return [*(self.lineage(earlier) if earlier else ()), recipe]

    def _load_method(self, id: str, asker: str) -> Manifest:
        name = self.method_names.get(id, MethodName(id))
        if name.place or name.base in self._functions:
            found = function_manifest(name, self._functions.get(name.base))
        else:
            found = self._catalog.overridden("method", name.base, asker)
        if not name.parameters:
            return found
        title = Layer(asker, {"name": found.fields.get("name", name.base) + name.brackets})
        return checked("method", id, (*found.layers, title, *self._swept(id)))

    def _swept(self, id: str) -> list[Layer]:
        parameters = self.method_names.get(id, MethodName(id)).parameters
        return [Layer(f"method {id}", {"parameters": parameters})] if parameters else []

    def _method_spec(self, manifest: Manifest) -> MethodSpec:
        return MethodSpec.from_manifest(manifest, self._functions.get(base_of(manifest.id)))

    def _load_axis(self, axis: str) -> dict[str, Manifest]:
        askers: dict[str, str] = {}
        if axis == "datasets":
            askers = dict.fromkeys(self._manifest.fields.get(axis, ()), self._manifest.where(axis))
        for name, grid in self._grids.items():
            for id in grid.axes[axis]:
                askers.setdefault(id, axis if name == SELECTED else self._manifest.where("runs", name, axis))
            if axis == "methods" and grid.run_as:
                askers.setdefault(grid.run_as, self._manifest.where("runs", name, "run_as"))
        load = self._load_method if axis == "methods" else partial(self._catalog.overridden, AXES[axis])
        found = {id: load(id, asker) for id, asker in askers.items()}
        # A name is inherited. Two that share one could not be told apart in a report or a reference table.
        uses = Counter(manifest.fields.get("name", id) for id, manifest in found.items())
        for id, manifest in found.items():
            if uses[name := manifest.fields.get("name", id)] > 1:
                layer = Layer(manifest.layers[-1].origin, {"name": f"{name} ({id})"})
                found[id] = checked(AXES[axis], id, (*manifest.layers, layer))
        return found

    def _add_recipe(self, id: str, asker: str, later: tuple[str, ...] = ()) -> None:
        if id in later:
            raise InputError(f"{asker}: a cycle: {' -> '.join((*later, id))}.")
        if id in self.recipes:
            return
        manifest = self._catalog.overridden("training", id, asker)
        recipe = self.recipes[id] = Recipe.from_manifest(manifest)
        found = self._catalog.overridden("dataset", recipe.dataset, manifest.where("dataset"))
        self.datasets[recipe.dataset] = load_dataset(found)
        if recipe.after:
            self._add_recipe(recipe.after, manifest.where("after"), (*later, id))
            if recipe.lora != self.recipes[recipe.after].lora:
                raise manifest.fault(
                    "lora", message=f"must be the same as in {recipe.after}, which it continues."
                )

    def _read_run_as(self) -> dict[tuple[str, str], str]:
        found: dict[tuple[str, str], str | None] = {}
        for name, grid in self._grids.items():
            other, methods = grid.run_as, grid.axes["methods"]
            if other and any(self.methods[id].recipes for id in (other, *methods)):
                raise self._manifest.fault("runs", name, "run_as", message="is for untrained methods only.")
            for pair in product(grid.models, methods):
                if found.setdefault(pair, other) != other:
                    raise self._manifest.fault(
                        "runs", name, message=f"another grid has {'/'.join(pair)} with another `run_as`."
                    )
        return {pair: other for pair, other in found.items() if other}
