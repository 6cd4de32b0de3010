"""One training with all that decides it, and the digests that name its examples and its checkpoint."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import zstandard

from hrbench.base.digests import digest
from hrbench.base.files import write_json
from hrbench.base.problem import Problem, problems_digest
from hrbench.domains.rules import domain_of
from hrbench.errors import RunError
from hrbench.jobs.graph import Job, Training
from hrbench.jobs.migrations import may_be_trained_wrongly, new_logic
from hrbench.jobs.receipts import read_receipt
from hrbench.models.files import ModelFiles
from hrbench.models.prompts import Prompt
from hrbench.stages.data import first_problems
from hrbench.stages.rollout.job_model import source_of
from hrbench.stages.train.examples import Example
from hrbench.store.checkpoint import Checkpoint, Metrics
from hrbench.strategies.spec import MethodSpec
from hrbench.study.footprint import Footprint
from hrbench.study.plan import Plan
from hrbench.study.recipe import Recipe


@dataclass(frozen=True)
class TrainingInputs:
    """The inputs of one training. Its strategy and prompts are those of the method that uses the recipe."""

    plan: Plan
    training: Training
    files: ModelFiles
    job: Job

    @property
    def recipe(self) -> Recipe:
        return self.plan.study.recipes[self.training.recipe]

    @property
    def method(self) -> MethodSpec:
        return self.plan.study.method(self.training.model, self.training.method)

    @property
    def role(self) -> str:
        """The strategy's argument that gets the trained weights."""
        lineage = self.plan.study.lineage
        trained = {role: id for role, id in self.method.roles.items() if id in self.method.recipes}
        return next(role for role, id in trained.items() if self.recipe.id in lineage(id))

    @cached_property
    def prompts(self) -> Mapping[str, Prompt]:
        return self.plan.study.prompts(self.training.model, self.training.method)

    @cached_property
    def recipe_prompts(self) -> Mapping[str, Prompt]:
        return self.plan.study.recipe_prompts(self.training.model, self.recipe.id)

    @cached_property
    def problems(self) -> list[Problem]:
        return first_problems(
            self.plan,
            self.job.data(self.recipe.dataset),
            self.recipe.limit_under(self.plan.study.train_limit),
        )

    @cached_property
    def left_out(self) -> list[str]:
        """The problems whose rollouts could not be drawn or graded."""
        receipts = (read_receipt(job) for job in self.job.needed("sample") if job.receipt.exists())
        return sorted(
            id for receipt in receipts for id in receipt.failed_problems.get(str(self.training), ())
        )

    @property
    def earlier(self) -> "TrainingInputs | None":
        after = self.recipe.after
        return replace(self, training=replace(self.training, recipe=after)) if after else None

    @property
    def start(self) -> Checkpoint | None:
        """The finished checkpoint that the training continues from, or None for the base model."""
        if not self.earlier:
            return None
        found = Checkpoint.find(self.earlier.folder)
        assert found
        return found

    @cached_property
    def examples_key(self) -> str:
        """The digest of what decides the examples, which one strategy's SFT, DPO and GRPO recipes share."""
        study, recipe, method = self.plan.study, self.recipe, self.method
        model, grading = study.models[self.training.model], study.datasets[recipe.dataset].grading
        settings = source_of(study, model.id, self.files).settings
        return digest(
            {
                "weights": [self.files.weights, study.engine.kind, model.dtype, *filter(None, [settings])],
                "modes": [model.modes, model.aliases, model.budget.argument, model.budget.enforce],
                "model": [model.markers, model.date, model.context, model.entropy_threshold],
                "method": [method.strategy.__name__, method.parameters, self.role, *new_logic(method)],
                "prompts": [
                    self.prompts,
                    self.recipe_prompts,
                    *(study.prompt(model.id, id) for id in ("plain", "instruction")),
                ],
                "recipe": [recipe.task, recipe.rollouts, recipe.parameters, recipe.grader_version],
                "problems": problems_digest(self.problems),
                "grading": [grading.text, grading.grader] if grading.grader else grading.text,
            }
        )[:32]

    @cached_property
    def checkpoint_key(self) -> str:
        """The checkpoint's key. It covers any left-out problems, so a mended set-up trains again."""
        earlier = self.earlier and self.earlier.checkpoint_key
        key = digest([self.examples_key, self.recipe, earlier, *self.left_out])[:32]
        again, place = digest([key, "again"])[:32], self.plan.store.checkpoint
        return again if place(again).exists() or may_be_trained_wrongly(self.recipe, place(key)) else key

    @property
    def folder(self) -> Path:
        return self.plan.store.checkpoint(self.checkpoint_key)

    @property
    def trainer_folder(self) -> Path:
        """Where the trainer saves its steps, until the checkpoint is finished."""
        return self.folder / "trainer"

    @property
    def footprint(self) -> Footprint:
        return Footprint(self.plan.study.models[self.training.model], self.recipe)

    def read_examples(self) -> list[Example]:
        """The examples of all shards, in an order that no sharding changes."""
        examples = []
        for job in self.job.needed("sample"):
            if not (path := self.examples_file(job)).exists():
                work = self.plan.folder / "work"
                raise RunError(f"its examples are gone. Delete {work} and run the same command again.")
            with zstandard.open(path, "rt", encoding="utf-8") as file:
                examples += [Example(**json.loads(line)) for line in file]
        return sorted(examples, key=lambda example: example.problem_id)

    def examples_file(self, job: Job) -> Path:
        return job.folder / f"{self.examples_key}.jsonl.zst"

    def write_checkpoint(self, metrics: Metrics, **result: object) -> None:
        """Marks the training as finished, with its result and what it was made from."""
        study = self.plan.study
        about = {
            **vars(self.training),
            "base": self.files.weights,
            "left_out": self.left_out,
            "processes": self.recipe.processes,
            "train_limit": study.train_limit,
            "grader_version": domain_of(study.datasets[self.recipe.dataset].domain).version,
        }
        write_json(self.folder / "metrics.json", metrics)
        write_json(self.folder / "checkpoint.json", result | about)
