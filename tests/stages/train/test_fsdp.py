"""Two processes on CPUs train the twins as one process does."""

import asyncio
import json
import math
import os
import subprocess
import sys
from contextlib import chdir
from itertools import product
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from hrbench.stages.data import prepare
from hrbench.stages.train.sampling import sample
from hrbench.stages.train.stage import QUIET, launcher
from tests.in_process import jobs_of
from tests.project import Project
from tests.twins.study import ON_CPUS, SHORT_PROMPTS, as_twin, ones, small_recipe

METHODS = ["pt_sft", "pt_dpo", "pt_grpo"]
HEAD = "lm_head.weight"
HERE = Path(__file__).parent

each_method = pytest.mark.parametrize("method", METHODS)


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

    def run(self, study, *wanted):
        with chdir(self.project.folder):
            jobs = jobs_of(study=study)
            for job in jobs.of("data"):
                prepare(jobs.plan, job)
            asyncio.run(sample(jobs.plan, *jobs.of("sample"), 1))
            recipe = next(iter(jobs.plan.study.recipes.values()))
            command = [sys.executable, "-P", *launcher(recipe), HERE / "recorded_fit.py", study, *wanted]
            subprocess.run(
                command, env=os.environ | QUIET | ON_CPUS | {"OMP_NUM_THREADS": "1"}, check=True, timeout=900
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


@pytest.fixture(scope="module")
def qwen(twin, tmp_path_factory):
    trainings = Trainings(tmp_path_factory.mktemp("fsdp"), as_twin(twin("qwen3.5-9b"), dtype="float32"))
    trainings.run("one", *variants(METHODS, "whole"))
    trainings.run("two", *variants(METHODS, "whole"))
    return trainings


@each_method
def test_fsdp_gives_the_losses_and_every_gradient_of_one_process(qwen, method):
    assert qwen.record("two", method)["sharded"]
    assert HEAD in qwen.gradient_errors(method)
    qwen.assert_alike(method)


@pytest.mark.slow
def test_fsdp_resumes_and_ends_at_the_weights_of_an_unbroken_training(qwen):
    qwen.run("two", *variants(METHODS, "resumed"))
    for method in METHODS:
        qwen.assert_resumes(method)


def test_fsdp_starts_with_a_reference_that_is_the_policy(qwen):
    assert qwen.steps("two", "pt_dpo")[0]["loss"] == pytest.approx(math.log(2), abs=1e-6)
    assert qwen.steps("two", "pt_grpo")[0]["kl"] == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
def test_fsdp_without_the_reference_patch_is_stopped_in_every_process(qwen):
    """If it trains, TRL has mended its reference: delete `broadcasting_reference`."""
    causes = {"pt_dpo": "must be ln 2", "pt_grpo": "first KL is"}
    qwen.run("two", *variants(causes, "no_reference_patch"))
    for method, file in product(causes, ("record.pt", "record-other.pt")):
        record = qwen.record("two", method, "no_reference_patch", file=file)
        assert causes[method] in record["error"]
        assert "gradients" not in record


@pytest.mark.slow
def test_fsdp_without_the_head_patch_gives_the_head_a_wrong_gradient(qwen):
    """If it is right, TRL has mended its fused head: delete `average_head_gradient`."""
    qwen.run("two", "pt_sft:no_head_patch")
    errors = qwen.gradient_errors("pt_sft", "no_head_patch")
    assert [name for name, error in errors.items() if error > 1e-3] == [HEAD]


@pytest.mark.slow
def test_fsdp_in_bfloat16_passes_the_first_steps_check_and_saves_half_the_bytes(twin, tmp_path):
    trainings = Trainings(tmp_path, as_twin(twin("qwen3.5-9b")))
    trainings.run("two", *variants(METHODS, "bfloat16"))
    assert trainings.steps("two", "pt_dpo", "bfloat16")[0]["loss"] == pytest.approx(math.log(2), abs=1e-6)
    assert trainings.steps("two", "pt_grpo", "bfloat16")[0]["kl"] < 1e-3
    base = load_file(twin("qwen3.5-9b") / "model.safetensors")
    for method in METHODS:
        assert trainings.record("two", method, "bfloat16")["gradients"][HEAD].dtype == torch.float32
        saved = load_file(trainings.folder("two", method, "bfloat16") / "weights" / "model.safetensors")
        assert saved.keys() == base.keys()
        assert {each.dtype for each in saved.values()} == {torch.bfloat16}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "methods", "recipe"),
    [
        pytest.param("qwen3.5-2b", METHODS, {}, id="fsdp with a tied head"),
        pytest.param("qwen3.5-9b", METHODS, {"lora": {"rank": 4}}, id="fsdp with adapters"),
        pytest.param(
            "qwen3.5-2b", ["pt_dpo"], {"lora": {"rank": 4}}, id="fsdp with adapters and a tied head"
        ),
        pytest.param("qwen3.5-9b", ["adaptthink"], {}, id="fsdp with given advantages"),
        pytest.param("qwen3.5-9b", METHODS, {"fsdp": False}, id="ddp"),
    ],
)
def test_other_trainings_in_two_processes_match_one_and_resume(twin, tmp_path, model, methods, recipe):
    trainings = Trainings(tmp_path, as_twin(twin(model), dtype="float32"), methods, **recipe)
    trainings.run("one", *variants(methods, "whole"))
    trainings.run("two", *variants(methods, "whole", "resumed"))
    for method in methods:
        trainings.assert_alike(method)
        trainings.assert_resumes(method)
