"""The workflow's jobs for a plan, each named by a digest of all that decides its result.

Snakemake sees neither manifests nor package code. A change in either gives a job a new name, so it runs
again, and takes from the store whatever the change did not touch.
"""

import math
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hrbench.base.digests import digest, file_digest
from hrbench.base.paths import REPORT_LAYOUT
from hrbench.claims.baselines import PAPER_NAMES
from hrbench.domains.rules import domain_of
from hrbench.errors import InputError
from hrbench.jobs.fingerprints import code_digest, folder_digest
from hrbench.jobs.run_records import GENERATING_CODE, RunRecords
from hrbench.manifests.method_names import BASE
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct

STAGES = ("data", "sample", "train", "rollout", "evaluate")
ANSWERS_WORTH_A_SERVER = 1000
"""Runs that no claim needs get a server after the claims' own only if they have this many answers."""
TOKENS_WORTH_A_GRADING = 1_000_000
"""Trained models that can write fewer are graded together, since a job's start would outlast its work."""


@dataclass(frozen=True)
class Training:
    """A recipe, applied to a model in the role that a method gives it."""

    model: str
    method: str
    recipe: str

    def __str__(self) -> str:
        return " ".join(dict.fromkeys(["training", self.method, self.recipe]))


@dataclass(frozen=True, eq=False)
class Job:
    stage: str
    label: str
    folder: Path
    log: Path
    needs: tuple["Job", ...]
    model: str = ""
    dataset: str = ""
    runs: tuple[Run, ...] = ()
    trainings: tuple[Training, ...] = ()
    """The trainings that the job samples for, trains, or holds the weights of."""
    shard: int = 0
    shards: int = 1
    answers: frozenset[Run] = frozenset()
    """The runs for which this is the last rollout job, and so the one that writes their answers."""
    threads: int | None = 1
    """The job's cores: None for its share of the machine, and 0 if it only waits for a host."""
    gpus: int = 0
    outputs: tuple[Path, ...] = ()
    """The files that the job writes outside its own folder. It is done again if one has changed."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def receipt(self) -> Path:
        return self.folder / "receipt.json"

    def needed(self, stage: str) -> list["Job"]:
        return [job for job in self.needs if job.stage == stage]

    def data(self, dataset: str) -> "Job":
        return next(job for job in self.needed("data") if job.dataset == dataset)


class Jobs:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._study = plan.study
        self.records = RunRecords(plan)
        self._jobs: dict[tuple[str, str], Job] = {}
        self._trained: dict[Training, Job] = {}
        self._all_data = [
            self._data(dataset)
            for dataset in (*distinct(plan.runs, "dataset"), *self._training_data(plan.runs))
        ]
        for model in distinct(plan.runs, "model"):
            runs = [run for run in plan.runs if run.model == model]
            self._add_training(model, runs)
            self._add_rollouts(model, runs)
        self.tables = self._add_summary(
            "tables",
            [self._study.digest, plan.selection.arguments(), code_digest("stages/tables", "results")],
            self.of(),
            ["problems.csv", "runs.csv", "failures.csv", "study.json", "transcripts", "strategies"],
        )
        self.report = self._add_summary(
            "report",
            [
                folder_digest(self._study.reference_folder),
                [file_digest(path) for path in (PAPER_NAMES, REPORT_LAYOUT)],
                code_digest("claims", "results", "text", "stats", "reference", "verify", "explore", "report"),
            ],
            [self.tables],
            ["verdicts.json", "verdicts.md", "report.html", "tables", "figures", "reference"],
        )

    def __iter__(self) -> Iterator[Job]:
        """Every job, after those that it needs."""
        return iter(self._jobs.values())

    def of(self, *stages: str) -> list[Job]:
        """The jobs of these stages, which by default are all but the tables and the report."""
        return [job for job in self if job.stage in (stages or STAGES)]

    def find(self, stage: str, name: str) -> Job:
        if (stage, name) not in self._jobs:
            raise InputError(
                f"the code or the manifests changed after the job {name} was planned. Run the workflow again."
            )
        return self._jobs[stage, name]

    def _add(
        self,
        stage: str,
        label: str,
        content: object,
        needs: Iterable[Job] = (),
        after: Iterable[Job] = (),
        **fields: Any,
    ) -> Job:
        """Adds a job. It waits for those in `after` too, but they do not decide its result."""
        needs = tuple(dict.fromkeys(needs))
        store = os.path.relpath(self.plan.store.root, self.plan.selection.output)
        label = quote(label, safe="=,")
        name = f"{label}@{digest([content, store, [job.name for job in needs]])[:12]}"
        if stage in ("sample", "rollout"):
            # A faulty dataset stops the workflow before any request, also of the runs that do not use it.
            needs = tuple(dict.fromkeys([*needs, *after, *self._all_data]))
        place = f"{stage}/{name}" if stage in STAGES else name
        log = self.plan.folder / "logs" / f"{place if stage in STAGES else stage}.log"
        job = Job(stage, label, self.plan.folder / "work" / place, log, needs, **fields)
        return self._jobs.setdefault((stage, name), job)

    def _add_summary(self, stage: str, content: object, needs: Sequence[Job], files: Sequence[str]) -> Job:
        return self._add(
            stage, stage, content, needs, outputs=tuple(self.plan.folder / name for name in files)
        )

    def _data(self, dataset: str) -> Job:
        spec = self._study.datasets[dataset]
        keep = [sorted(spec.keep), spec.confidential, bool(spec.grading.grader)]
        content = [self.records.dataset(dataset), keep, code_digest("data", "domains", "stages/data.py")]
        return self._add("data", dataset, content, dataset=dataset)

    def _training_data(self, runs: Sequence[Run]) -> list[str]:
        """The runs' training sets, and the evaluation sets that they are checked against for leaks."""
        study = self._study
        recipes = (recipe for method in distinct(runs, "method") for recipe in study.methods[method].recipes)
        datasets = [study.recipes[step].dataset for recipe in recipes for step in study.lineage(recipe)]
        domains = {study.datasets[id].domain for id in datasets}
        return datasets + [
            id for id in distinct(study.runs, "dataset") if study.datasets[id].domain in domains
        ]

    def _add_training(self, model: str, runs: Sequence[Run]) -> None:
        study = self._study
        trainings = [
            Training(model, method, id)
            for method in distinct(runs, "method")
            for id in study.trainings(method)
        ]
        if not (trainings := list(dict.fromkeys(trainings))):
            return
        content = {
            training: [
                self.records.model(model),
                self.records.method(model, training.method),
                training.recipe,
                domain_of(study.datasets[study.recipes[training.recipe].dataset].domain).version,
                study.seed,
                code_digest(*GENERATING_CODE, "stages/train"),
            ]
            for training in trainings
        }
        shards = self._shards(model, study.train_limit)
        samples = [
            self._add(
                "sample",
                _label(model, shard, shards),
                list(content.values()),
                map(self._data, self._training_data(runs)),
                trainings=tuple(trainings),
                shard=shard,
                shards=shards,
                **self._engine_fields(model),
            )
            for shard in range(shards)
        ]
        for training in trainings:
            recipe = study.recipes[training.recipe]
            earlier = [self._trained[Training(model, training.method, recipe.after)]] if recipe.after else []
            self._trained[training] = self._add(
                "train",
                ".".join(dict.fromkeys([model, training.method, training.recipe])),
                [content[training], study.max_failed_percent],
                [self._data(recipe.dataset), *samples, *earlier],
                model=model,
                trainings=(training,),
                threads=study.engine.threads,
                gpus=recipe.processes if study.local_engine.takes_gpus and recipe.trains_weights else 0,
            )

    def _add_rollouts(self, model: str, runs: Sequence[Run]) -> None:
        """One job for each set of weights and shard. A second role's job replays the first from the store."""
        plan, legs, later = self.plan, {run: self._legs(run) for run in runs}, self._unclaimed(runs)
        shards = self._shards(model, max(len(plan.places(run, sys.maxsize)) for run in runs))
        groups: dict[tuple[int, Training | None, tuple[str, ...]], list[Run]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: (run in later, plan.urgency_of(run) or math.inf)):
            trainings = self._trainings(run)
            for place, held in enumerate(legs[run]):
                named = held or (trainings[0] if trainings and len(legs[run]) == 1 else None)
                label = [model, *([named.method, named.recipe] if named else []), *["rest"] * (run in later)]
                # No untrained run shares a job with one that waits for a training.
                label += [f"role{place + 1}"] if place or (trainings and not named) else []
                groups[place, held, tuple(dict.fromkeys(label))].append(run)
        previous: dict[Run, list[Job]] = {}
        made: list[Job] = []
        graded: dict[str, list[Job]] = defaultdict(list)
        for (place, held, words), group in sorted(groups.items(), key=lambda item: item[0][0]):
            content = [
                [self.records.of(run).digest, plan.limit(run), plan.named_places.get(run.dataset)]
                for run in group
            ]
            answers = frozenset(run for run in group if place + 1 == len(legs[run]))
            made = [
                self._add(
                    "rollout",
                    _label(".".join(words), shard, shards),
                    content,
                    [
                        *map(self._data, distinct(group, "dataset")),
                        *(self._trained[training] for run in group for training in self._trainings(run)),
                        *(previous[run][shard] for run in group if run in previous),
                    ],
                    # A host's jobs take turns, since its limits are the account's.
                    made if self._study.models[model].hosted else (),
                    runs=tuple(group),
                    trainings=(held,) if held else (),
                    shard=shard,
                    shards=shards,
                    answers=answers,
                    **self._engine_fields(model, trained=bool(held)),
                )
                for shard in range(shards)
            ]
            previous |= dict.fromkeys(group, made)
            most = sum(self._answers(run) * self._study.sampling(run).max_tokens for run in group)
            is_brief = self._trainings(group[0]) and most < TOKENS_WORTH_A_GRADING
            graded[f"{model}.trained" if is_brief else ".".join(words)] += made
        for name, rollouts in graded.items():
            self._add_evaluation(name, rollouts)

    def _add_evaluation(self, name: str, rollouts: Sequence[Job]) -> None:
        answered = {run for job in rollouts for run in job.answers}
        runs = [run for run in self.plan.runs if run in answered]
        for dataset in distinct(runs, "dataset"):
            own = tuple(run for run in runs if run.dataset == dataset)
            self._add(
                "evaluate",
                f"{name}.{dataset}",
                self.records.of(own[0]).grading,
                [self._data(dataset), *(job for job in rollouts if job.answers.intersection(own))],
                dataset=dataset,
                runs=own,
                threads=self._study.engine.threads,
            )

    def _answers(self, run: Run) -> float:
        return self.plan.problem_count(run) or self.plan.limit(run) or math.inf

    def _unclaimed(self, runs: Sequence[Run]) -> set[Run]:
        """The untrained runs of one model that get jobs of their own, so that no claim waits for them."""
        untrained = [run for run in runs if not self._trainings(run)]
        rest = {run for run in untrained if not self.plan.urgency_of(run)}
        answers = sum(map(self._answers, rest))
        is_small = self._engine_fields(runs[0].model).get("gpus") and answers < ANSWERS_WORTH_A_SERVER
        return set() if is_small or len(rest) == len(untrained) else rest

    def _shards(self, model: str, limit: int | None) -> int:
        """The study's `shards`, or else one for each server that fits the cards and has a problem."""
        if self._study.models[model].hosted:
            # A host's limits are the account's, which more jobs would only fight over.
            return 1
        each = self._engine_fields(model)["gpus"]
        servers = max(1, self.plan.gpus // each) if each else 1
        return self._study.shards or min(servers, limit or servers)

    def _trainings(self, run: Run) -> list[Training]:
        return [Training(run.model, run.method, recipe) for recipe in self._study.methods[run.method].recipes]

    def _legs(self, run: Run) -> list[Training | None]:
        """The weights that a run needs, in turn. An engine that holds an adapter holds its base too."""
        recipes, method = self._study.recipes, self._study.method(run.model, run.method)
        adapted = any(recipes[id].lora for id in method.recipes)
        weights = (id if id == BASE or recipes[id].trains_weights else BASE for id in method.roles.values())
        return [
            None if id == BASE else Training(run.model, run.method, id)
            for id in dict.fromkeys(weights)
            if not (adapted and id == BASE)
        ]

    def _engine_fields(self, model: str, *, trained: bool = False) -> dict[str, Any]:
        engine, kind, spec = self._study.engine, self._study.local_engine, self._study.models[model]
        if spec.hosted:
            return {"model": model, "threads": 0}
        # The server at engine.url has only the base weights.
        serves = kind.takes_gpus and (trained or not (kind.is_server and engine.url))
        return {"model": model, "threads": engine.threads, "gpus": spec.gpus if serves else 0}


def _label(name: str, shard: int, shards: int) -> str:
    return name if shards == 1 else f"{name}.{shard + 1}of{shards}"
