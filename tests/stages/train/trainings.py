"""The same trainings in one process and in two, and what `recorded_fit.py` saw of them."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import torch

from hrbench.stages.data import prepare
from hrbench.stages.train.sampling import sample
from hrbench.stages.train.stage import QUIET, launcher
from tests.in_process import jobs_of
from tests.project import Project
from tests.twins.study import ON_CPUS, SHORT_PROMPTS, ones, small_recipe

METHODS = ["pt_sft", "pt_dpo", "pt_grpo"]
HEAD = "lm_head.weight"
HERE = Path(__file__).parent


class Trainings:
    """The studies `one` and `two` take the same examples a step, in as many processes as their names say."""

    def __init__(self, folder, model, methods=METHODS, **recipe):
        self.project = project = Project(folder)
        ones(project, "taught", 16)
        ones(project, "asked", 1)
        for id, processes, batch_size, accumulation in (("one", 1, 4, 1), ("two", 2, 1, 2)):
            small = small_recipe(processes, batch_size=batch_size, accumulation=accumulation)
            groups = {"optimiser": {"batch_size": 4 * batch_size}}
            recipes = {"*": small | {"save_steps": 2} | recipe, "pt_grpo": groups, "adaptthink": groups}
            overrides = {"models": {"qwen3.5-9b": model | SHORT_PROMPTS}, "training": recipes}
            project.study(methods, id, model="qwen3.5-9b", datasets=["asked"], overrides=overrides)

    def run(self, study, *wanted, env=ON_CPUS):
        with chdir(self.project.folder):
            jobs = jobs_of(study=study)
            for job in jobs.of("data"):
                prepare(jobs.plan, job)
            asyncio.run(sample(jobs.plan, *jobs.of("sample"), 1))
            recipe = next(iter(jobs.plan.study.recipes.values()))
            command = [sys.executable, "-P", *launcher(recipe), HERE / "recorded_fit.py", study, *wanted]
            subprocess.run(
                command, env=os.environ | QUIET | env | {"OMP_NUM_THREADS": "1"}, check=True, timeout=900
            )

    def folder(self, study, method, variant="whole"):
        return self.project.folder / "recorded" / study / method / variant

    def record(self, *names, file="record.pt"):
        return torch.load(self.folder(*names) / file)

    def steps(self, *names):
        return json.loads((self.folder(*names) / "metrics.json").read_text())

    def gradient_errors(self, method, variant="whole"):
        """Of each parameter, in proportion to the size of its gradient in one process."""
        one = self.record("one", method)["gradients"]
        two = self.record("two", method, variant)["gradients"]
        assert one.keys() == two.keys()
        assert any(each.any() for each in one.values())
        # The smallest gradients are sums that nearly cancel, so their rounding is not in proportion to them.
        return {
            name: float((two[name] - each).norm() / each.norm().clamp(min=1e-3)) for name, each in one.items()
        }

    def assert_alike(self, method):
        assert max(self.gradient_errors(method).values()) < 1e-3
        one, two = ([step["loss"] for step in self.steps(study, method)] for study in ("one", "two"))
        assert len(one) == 4
        # A last step that is not full is padded to give each process as many examples.
        assert two[:3] == pytest.approx(one[:3], abs=1e-5)

    def assert_resumes(self, method):
        assert self.record("two", method, "resumed")["first_step"] == 2
        whole, resumed = (
            json.loads((self.folder("two", method, variant) / "checkpoint.json").read_text())["digest"]
            for variant in ("whole", "resumed")
        )
        assert resumed == whole


def variants(methods, *names):
    return [f"{method}:{name}" for method in methods for name in names]
