"""All that decides a run's answers and grades: as digests that name work, and in full for `study.json`."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from hrbench.base.digests import as_json, digest, file_digest
from hrbench.data.spec import DatasetSpec
from hrbench.graders.spec import GRADER_VERSION
from hrbench.jobs.fingerprints import content_digest
from hrbench.models.spec import ModelSpec
from hrbench.store.ledger import Entry
from hrbench.strategies.sources import SAME_BEHAVIOUR
from hrbench.strategies.spec import MethodSpec
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct

Spec = TypeVar("Spec", ModelSpec, DatasetSpec)


class Settings:
    """Ledgers are found by these digests, so the order and nesting of their parts must stay."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._study = plan.study
        self._run_digests: dict[Run, str] = {}

    def run_digest(self, run: Run) -> str:
        """Of all the manifests and files that decide a run's answers, and of no code but its strategy's."""
        if run not in self._run_digests:
            recipes: list[object] = [list(parts.values()) for parts in self._recipes(run)]
            self._run_digests[run] = digest(
                [
                    self.method(run.model, run.method),
                    self._study.sampling(run),
                    self.dataset(run.dataset),
                    recipes and [recipes, self._study.train_limit],
                    self._study.seed,
                    run,
                ]
            )
        return self._run_digests[run]

    def grading_digest(self, run: Run) -> str:
        return digest([self.run_digest(run), list(self.grading(run.dataset).values())])

    def answered(self, run: Run) -> list[Entry]:
        """What the store's ledger has of a run's answers."""
        ledger = self._plan.store.ledger
        readings = (self, Released(self._plan), OtherTests(self._plan))
        return next(filter(None, (ledger.entries(each.run_digest(run)) for each in readings)), [])

    def asks_as(self, other: "Settings", run: Run) -> bool:
        """Whether a run is sure to send the same requests under both."""
        return other.run_digest(run) in (self.run_digest(run), OtherTests(self._plan).run_digest(run))

    def graded(self, run: Run) -> list[Entry]:
        ledger, released = self._plan.store.ledger, Released(self._plan)
        return ledger.entries(self.grading_digest(run)) or ledger.entries(released.grading_digest(run))

    def method(self, model: str, method: str) -> object:
        study, spec = self._study, self._study.models[model]
        arguments = study.server_arguments(model)
        return [
            *self._with_files(spec),
            study.engine_kind(model),
            self._method_spec(model, method),
            [study.prompts(model, method), study.prompt(model, "plain"), study.prompt(model, "instruction")],
            *([arguments] if arguments else []),
        ]

    def dataset(self, dataset: str) -> object:
        return self._with_files(self._study.datasets[dataset])

    def grading(self, dataset: str) -> dict[str, object]:
        spec = self._study.datasets[dataset]
        judge = self._study.judge_of(dataset)
        return {"grading": spec.grading, "grader_version": GRADER_VERSION[spec.domain], "judge": judge}

    def in_full(self) -> dict[str, Any]:
        """The same parts by name, for the selected runs."""
        study, runs = self._study, self._plan.runs
        models: dict[str, Any] = {
            id: {
                **self._fields(study.models[id]),
                "engine": study.engine_kind(id),
                "server_arguments": study.server_arguments(id),
                "prompts": {name: study.prompt(id, name) for name in ("plain", "instruction")},
            }
            for id in distinct(runs, "model")
        }
        methods: dict[str, dict[str, Any]] = {id: {} for id in models}
        for run in {(run.model, run.method): run for run in runs}.values():
            recipes = {
                parts["recipe"].id: {**parts, "dataset": self._fields(study.datasets[parts["dataset"].id])}
                for parts in self._recipes(run)
            }
            methods[run.model][run.method] = {
                **as_json(study.method(run.model, run.method)),
                "prompts": study.prompts(run.model, run.method),
                "sampling": study.sampling(run),
                **({"training": recipes, "train_limit": study.train_limit} if recipes else {}),
            }
        datasets = {
            id: self._fields(study.datasets[id]) | self.grading(id) for id in distinct(runs, "dataset")
        }
        whole = {
            "seed": study.seed,
            "uncharged": sorted(study.uncharged),
            "max_failed_percent": study.max_failed_percent,
        }
        return dict(as_json({"study": whole, "models": models, "methods": methods, "datasets": datasets}))

    def _recipes(self, run: Run) -> list[dict[str, Any]]:
        study = self._study
        return [
            {
                "recipe": study.recipes[id],
                "prompts": study.recipe_prompts(run.model, id),
                "dataset": self._with_files(study.datasets[study.recipes[id].dataset])[0],
            }
            for recipe in study.methods[run.method].recipes
            for id in study.lineage(recipe)
        ]

    def _method_spec(self, model: str, method: str) -> MethodSpec:
        return self._study.method(model, method)

    def _with_files(self, spec: Spec) -> tuple[Spec, object]:
        """The content of its files takes the place of their path."""
        return replace(spec, path=Path(self.files(spec))) if spec.path else spec, []

    def _fields(self, spec: Spec) -> dict[str, Any]:
        return spec_fields(spec, self.files(spec) if spec.path else None)

    def files(self, spec: Spec) -> str:
        """The digest of the content at its path, as it was when the plan was made."""
        known, name = self._plan.fingerprints, f"{type(spec).__name__} {spec.id}"
        if name not in known:
            known[name] = content_digest(spec)
        return known[name]


class OtherTests(Settings):
    """With the other `call_tests`, which is in a run's digest although no model sees the tests."""

    def dataset(self, dataset: str) -> object:
        spec = self._study.datasets[dataset]
        return self._with_files(replace(spec, call_tests="stdin" if spec.call_tests == "call" else "call"))


class Released(Settings):
    """The digests of version 0.1: local files by path, size and date, and one source file."""

    def _method_spec(self, model: str, method: str) -> MethodSpec:
        spec = super()._method_spec(model, method)
        source = file_digest(Path(inspect.getfile(spec.strategy)))
        return replace(spec, code=f"{spec.strategy.__name__} {SAME_BEHAVIOUR.get(source, source)}")

    def _with_files(self, spec: Spec) -> tuple[Spec, object]:
        return spec, _dated(spec.path) if spec.path else []


def _dated(root: Path) -> object:
    files = filter(Path.is_file, sorted([root, *root.rglob("*")]))
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def spec_fields(spec: ModelSpec | DatasetSpec, files: str | None) -> dict[str, Any]:
    """With no path, which would differ on every machine and may name its user."""
    fields = {name: value for name, value in as_json(spec).items() if name != "path"}
    if isinstance(spec, DatasetSpec) and spec.hub:
        fields["hub"]["revision"] = spec.hub.commit
    return fields | {"files": files}
