"""Finds a study's manifest, and loads those that it names with its overrides and stand-ins."""

import filecmp
import os
from collections.abc import Mapping
from pathlib import Path

from hrbench.errors import some
from hrbench.manifests.catalog import FOLDERS, Catalog, Manifest, Snapshot, checked, files_called, folder_of
from hrbench.manifests.merging import Layer
from hrbench.study.overrides import command_line_layer, patches, switched
from hrbench.study.selection import Selection


class StudyCatalog(Catalog):
    """Searches the study's `folders`, and then those of its own file and of the studies that it extends."""

    def __init__(self, selection: Selection, snapshot: Snapshot) -> None:
        self._here = Path("manifests").resolve()
        path = Catalog([self._here], snapshot).find("study", selection.study, "study")
        changes = [command_line_layer(setting) for setting in selection.set]
        study = Catalog([folder_of(path)], snapshot).load("study", str(path), "study", changes)
        files = [layer for layer in study.layers if layer not in changes]
        layers = [*files, Layer("switch", {"switched_on": list(selection.switch)}), *changes]
        if any(layer.fields.get("switched_on") for layer in layers):
            study = checked("study", study.id, switched(study, layers))
        self.study = study
        self.is_open: bool = study.fields.get("runs_from_selectors", False)
        """True if the study runs whatever the selectors name."""
        self.loaded: dict[str, object] = {"study": study.fields}
        self._used: dict[tuple[str, str], Path] = {}

        folders = [Path(folder) for folder in study.fields.get("folders", ())]
        for folder in folders:
            if not folder.is_dir():
                raise study.fault("folders", message=f"there is no folder {folder}.")
        folders += [self._here] if self.is_open else []
        super().__init__([*folders, *(folder_of(Path(layer.origin)) for layer in reversed(files))], snapshot)

    def replaced(self, section: str) -> Mapping[str, str]:
        """The stand-in for each model, method or dataset that has one."""
        stand_ins: Mapping[str, str] = self.study.fields.get("replace", {}).get(section, {})
        return stand_ins

    def overridden(self, kind: str, id: str, asker: str) -> Manifest:
        section = FOLDERS[kind]
        source = self.replaced(section).get(id, id)
        changes = patches(self.study.layers, section, source)
        if source != id:
            # A stand-in keeps the name of what it replaces, and none of that one's overrides.
            name = self.load(kind, id, asker).fields.get("name", id)
            changes.append(Layer(self.study.where("replace", section), {"name": name}))
            asker = self.study.where("replace", section, id)
        found = self.load(kind, source, asker, changes)
        self.loaded[f"{kind} {id}"] = found.fields
        self._used[kind, source] = self.find(kind, source, asker)
        return Manifest(id, found.fields, found.layers)

    def passed_over(self) -> str | None:
        """A note on the files in ./manifests that have the id of a manifest in use, and are not read.

        A built-in study does not search that folder, so that a stray file cannot change its results.
        """
        unread = [
            os.path.relpath(own)
            for (kind, id), used in self._used.items()
            if self._here not in self.folders
            for own in files_called(id, kind, [self._here])
            if not filecmp.cmp(own, used, shallow=False)
        ]
        remedy = "To change that, add --set 'folders=[manifests]'."
        return f"The study {self.study.id} does not read {some(unread)}. {remedy}" if unread else None
