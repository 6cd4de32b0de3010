"""Finds manifests by id or path, and resolves what they extend."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hrbench.base.files import read_text
from hrbench.base.paths import MANIFESTS
from hrbench.errors import InputError, nearest
from hrbench.manifests.merging import Layer, anchor_paths, located, merge, origin_of
from hrbench.manifests.reading import read_yaml
from hrbench.manifests.schema import check, dotted

FOLDERS = {
    "model": "models",
    "dataset": "datasets",
    "method": "methods",
    "prompt": "prompts",
    "training": "training",
    "study": "studies",
}
SUFFIXES = (".yaml", ".yml")
MAX_EXTENDS = 50


@dataclass(frozen=True)
class Manifest:
    """A manifest's merged fields, validated against its schema."""

    id: str
    fields: Mapping[str, Any]
    layers: tuple[Layer, ...]

    def where(self, *location: str | int) -> str:
        return f"{origin_of(self.layers, location)}: {dotted(location)}"

    def fault(self, *location: str | int, message: str) -> InputError:
        return InputError(f"{self.where(*location)}: {message}")


@dataclass(frozen=True)
class Snapshot:
    """The paths and fields that catalogs have read. Catalogs that share a snapshot read no file twice."""

    paths: dict[str, str] = field(default_factory=dict)
    fields: dict[str, Mapping[str, Any]] = field(default_factory=dict)


class Catalog:
    """Manifest folders in the order they are searched, with the built-in one last."""

    def __init__(self, folders: Sequence[Path] = (), snapshot: Snapshot | None = None) -> None:
        self.snapshot = snapshot or Snapshot()
        self.folders = list(dict.fromkeys([*folders, MANIFESTS]))
        self._added: dict[tuple[str, str], Path] = {}

    def add(self, kind: str, id: str, path: Path, fields: Mapping[str, Any] | None = None) -> None:
        """Gives an id to the manifest at a path, or to `fields` that were found for what is there."""
        self._added[kind, id] = path
        if fields:
            self.snapshot.fields[str(path)] = fields

    def ids(self, kind: str) -> list[str]:
        return sorted({path.stem for folder in self.folders for path in _files(folder / FOLDERS[kind])})

    def find(self, kind: str, name: str, asker: str, extender: Path | None = None) -> Path:
        """Finds a manifest by id or path. `asker` is the field or flag that named it, for errors."""
        if not extender and (kind, name) in self._added:
            return self._added[kind, name]
        question = " ".join(map(str, [kind, name, extender, *self.folders]))
        if question not in self.snapshot.paths:
            self.snapshot.paths[question] = str(self._search(kind, name, asker, extender))
        return Path(self.snapshot.paths[question])

    def _search(self, kind: str, name: str, asker: str, extender: Path | None) -> Path:
        if name.lower().endswith(SUFFIXES) or "/" in name:
            path = located(name, extender.parent if extender else Path()).resolve()
            if not path.is_file():
                raise InputError(f"{asker}: there is no file {path}.")
            return path
        if found := files_called(name, kind, self.folders):
            # A manifest may extend the built-in one of its own name.
            return next((path for path in found if path != extender), found[0])
        raise InputError(f"{asker}: no {kind} is called '{name}'. {nearest(name, self.ids(kind))}")

    def layers(self, kind: str, path: Path, extenders: tuple[Path, ...] = ()) -> tuple[Layer, ...]:
        if path in extenders:
            raise InputError(f"{path}: extends: a cycle: {' -> '.join(p.stem for p in (*extenders, path))}.")
        if len(extenders) > MAX_EXTENDS:
            raise InputError(
                f"{extenders[0]}: extends: a chain of more than {MAX_EXTENDS} manifests. Shorten it."
            )
        if str(path) not in self.snapshot.fields:
            self.snapshot.fields[str(path)] = read_fields(path)
        fields = self.snapshot.fields[str(path)]
        if fields["kind"] != kind:
            raise InputError(f"{path}: kind: is '{fields['kind']}', where a {kind} is needed.")
        layer = Layer(str(path), anchor_paths(fields, path.parent))
        if not isinstance(parent := fields.get("extends"), str):
            return (layer,)
        extended = self.find(kind, parent, f"{path}: extends", path)
        return (*self.layers(kind, extended, (*extenders, path)), layer)

    def load(self, kind: str, name: str, asker: str, patches: Sequence[Layer] = ()) -> Manifest:
        path = self.find(kind, name, asker)
        for patch in patches:
            if "extends" in patch.fields:
                raise InputError(
                    f"{patch.origin}: extends: cannot be overridden. Write a manifest that has it."
                )
        return checked(kind, path.stem, (*self.layers(kind, path), *patches))


def checked(kind: str, id: str, layers: tuple[Layer, ...]) -> Manifest:
    fields = merge(layers)
    check(fields, kind, lambda location: origin_of(layers, location))
    return Manifest(id, fields, layers)


def read_fields(path: Path) -> Mapping[str, Any]:
    fields = read_yaml(path)
    if not isinstance(fields, dict):
        raise InputError(f"{path}: a manifest is a mapping of fields, starting with `kind`.")
    if not isinstance(kind := fields.get("kind"), str) or kind not in FOLDERS:
        fault = f"{kind!r} is not valid" if "kind" in fields else "missing"
        raise InputError(f"{path}: kind: {fault}. {nearest(str(kind), FOLDERS)}")
    return fields


def folder_of(file: Path) -> Path:
    """The folder that is searched for what a manifest names: the one above that of its kind, or its own."""
    parent = file.resolve().parent
    return parent.parent if parent.name in FOLDERS.values() else parent


def files_called(id: str, kind: str, folders: Sequence[Path]) -> list[Path]:
    paths = (folder / FOLDERS[kind] / f"{id}{suffix}" for folder in folders for suffix in SUFFIXES)
    return [path.resolve() for path in paths if path.is_file()]


def manifest_files(folder: Path) -> list[Path]:
    """The manifests of a folder laid out like the built-in one, or of one of its subfolders."""
    nested = [path for name in FOLDERS.values() for path in _files(folder / name)]
    if not nested:
        return _files(folder)
    # Beside those subfolders lie other YAML files too, such as environment.yml.
    return nested + [path for path in _files(folder) if re.search(r"(?m)^kind:", read_text(path))]


def _files(folder: Path) -> list[Path]:
    return sorted(path for suffix in SUFFIXES for path in folder.glob(f"[!.]*{suffix}"))
