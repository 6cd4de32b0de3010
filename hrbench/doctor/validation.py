"""Checks one manifest against its schema and against those that it names."""

from pathlib import Path

from hrbench.jobs.graph import Jobs
from hrbench.manifests.catalog import Catalog, folder_of, read_fields
from hrbench.models.prompts import Prompt
from hrbench.models.spec import ModelSpec
from hrbench.strategies.spec import MethodSpec
from hrbench.study.own_functions import load_dataset
from hrbench.study.plan import make_plan
from hrbench.study.recipe import Recipe
from hrbench.study.selection import Selection
from hrbench.study.study import Study


def validate(path: Path) -> None:
    kind, name = read_fields(path)["kind"], str(path.resolve())
    if kind == "study":
        study = Study(Selection(name))
        if study.runs:
            Jobs(make_plan(Selection(name)))
        for switch in study.switches:
            Study(Selection(name, switch=(switch,)), study.snapshot)
        return
    catalog = Catalog([folder_of(path)])
    manifest = catalog.load(kind, name, name)
    match kind:
        case "prompt":
            Prompt.from_fields(manifest.id, manifest.fields, name)
        case "dataset":
            load_dataset(manifest)
        case "model":
            ModelSpec.from_manifest(manifest)
            for id, own in manifest.fields.get("prompts", {}).items():
                if isinstance(own, str):
                    catalog.find("prompt", own, manifest.where("prompts", id))
                else:
                    Prompt.from_fields(id, own, manifest.where("prompts", id))
            for id in manifest.fields.get("parameters", ()):
                catalog.find("method", id, manifest.where("parameters", id))
        case "method":
            method = MethodSpec.from_manifest(manifest)
            for argument, id in method.prompts.items():
                catalog.find("prompt", id, manifest.where("prompts", argument))
            for id in method.recipes:
                catalog.find("training", id, manifest.where("roles"))
        case "training":
            recipe = Recipe.from_manifest(manifest)
            catalog.find("dataset", recipe.dataset, manifest.where("dataset"))
            if recipe.after:
                catalog.find("training", recipe.after, manifest.where("after"))
