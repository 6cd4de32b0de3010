"""The models that the selectors name by hub id, folder or URL, whose manifests are found and then kept."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from hrbench.base.digests import digest
from hrbench.base.files import read_text, write_json, write_text
from hrbench.engines.request import Sampling
from hrbench.errors import InputError, RunError
from hrbench.manifests.catalog import SUFFIXES, Catalog
from hrbench.manifests.merging import located
from hrbench.models.discovery.server import Unlisted, find_served, read_address
from hrbench.models.discovery.weights import built_in, find_weights
from hrbench.models.files import read_settings
from hrbench.store.root import Store
from hrbench.study.selection import Selection
from hrbench.study.study_catalog import StudyCatalog


@dataclass(frozen=True)
class FoundModel:
    id: str
    given_as: str
    fields: Mapping[str, Any]
    fault: str | None = None
    """Why its server could not be asked, if these are only the fields of what it served last."""

    @property
    def note(self) -> str:
        modes = "; ".join(f"{name} is {json.dumps(mode)}" for name, mode in self.fields["modes"].items())
        verb = "does not answer, and last served" if self.fault else "is"
        return f"{self.given_as} {verb} the model {self.id}: {modes}. {self.fields['description']}"

    def write(self, results: Path) -> None:
        """Writes the manifest into a results folder. Its first line has a digest, so that no edit is lost."""
        path = results / "manifests" / "models" / f"{self.id}.yaml"
        use = f"to ./manifests/models/ and give --models {self.id}"
        first, _, rest = (read_text(path) if path.exists() else "").partition("\n")
        if rest and digest(rest)[:8] not in first:
            raise InputError(f"{path}: was edited. To use it, move it {use}. Otherwise delete it.")
        yaml, text = YAML(), StringIO()
        yaml.width = 1000
        yaml.dump(json.loads(json.dumps(self.fields)), text)
        body = text.getvalue()
        write_text(path, f"# Found by hrbench ({digest(body)[:8]}). To edit it, copy it {use}.\n{body}")


def found_models(catalog: StudyCatalog, selection: Selection) -> dict[str, FoundModel]:
    """The found models by their ids. They are put in the snapshot, so that no job looks for them again."""
    found: dict[str, FoundModel] = {}
    kept = catalog.snapshot.fields
    for name in selection.models if catalog.is_open else ():
        if (key := f"model {name}") not in kept and _has_no_manifest(name, catalog):
            sampling = Sampling(**catalog.study.fields.get("sampling", {}))
            fields, fault = _find(name, Store(selection.store_root), sampling)
            id = _id(fields, {*found, *selection.models} - {name})
            kept[key] = vars(FoundModel(id, name, {"kind": "model", **fields}, fault))
        if key in kept:
            model = found[kept[key]["id"]] = FoundModel(**kept[key])
            catalog.add("model", model.id, Path(f"the model {model.id}"), model.fields)
    return found


def _has_no_manifest(name: str, catalog: Catalog) -> bool:
    is_folder = (located(name) / "config.json").exists() and name not in catalog.ids("model")
    return ("/" in name or is_folder) and not name.lower().endswith(SUFFIXES)


def _find(name: str, store: Store, sampling: Sampling) -> tuple[dict[str, Any], str | None]:
    if hosted := read_address(name):
        last = store.modes_pin(json.dumps(hosted))
        try:
            if (fields := find_served(hosted, store, sampling.max_tokens)) != read_settings(last):
                write_json(last, fields)
        except RunError as error:
            if not (isinstance(error, Unlisted) and last.exists()):
                raise InputError(f"models: {error}") from None
            return read_settings(last), str(error)
        return fields, None
    folder = located(name).resolve() if located(name).is_dir() else None
    if not folder and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise InputError(f"models: '{name}' is no folder, hub id (owner/name) or URL (http://host:port/v1).")
    return find_weights(name, folder, store, sampling), None


def _id(fields: Mapping[str, Any], others: Iterable[str]) -> str:
    """Results are matched to reference numbers by id, so only its own weights get a built-in model's."""
    own = built_in(fields["hub"]) if "hub" in fields else None
    taken = {*others, *(id for id in Catalog().ids("model") if not own or id != own.id)}
    plain = re.sub(r"(?:[^a-z0-9_.]|\.(?!\d))+", "-", fields["name"].lower()[:50]).strip("-_.")
    id = own.id if own else plain
    second = f"{id or 'model'}-{'served' if 'hosted' in fields else 'local'}"
    ids = (id, second, *(f"{second}-{n + 2}" for n in range(len(taken))))
    return next(id for id in ids if id and id not in taken)
