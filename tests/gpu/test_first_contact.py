"""`make test-gpu`: the twins through one real workflow, on whatever this machine has.

A twin prefers the answer 2, and every problem's is 1. So what a training did shows in what is answered.
"""

import json
import os
import re
import signal
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import torch

from hrbench.engines.vllm.setup import find_vllm
from tests.project import Project, wait_for
from tests.twins.study import SERVER_ARGUMENTS, SEVERAL_PROCESSES, SHORT_PROMPTS, as_twin, ones, small_recipe

GPUS = torch.cuda.device_count()
PROCESSES = GPUS or 2
MODELS = ["qwen3.5-9b", "gpt-oss-20b", "seed-oss-36b"]
TRAINED = ["pt_sft", "pt_dpo", "pt_grpo"]
STEPS = 8

pytestmark = pytest.mark.slow
needs_vllm = pytest.mark.skipif(not find_vllm(), reason="not tried, for want of vLLM: serving with it")


def needs_gpu(what):
    return pytest.mark.skipif(not GPUS, reason=f"not tried, for want of a GPU: {what}")


@pytest.fixture(scope="module")
def done(twin, tmp_path_factory):
    """The workflow is killed once GRPO has saved a step, and started again."""
    project = Project(tmp_path_factory.mktemp("twins"))
    ones(project, "taught", 2 * PROCESSES * STEPS)
    ones(project, "asked", 4)
    models = {id: as_twin(twin(id), gpus=min(2, GPUS or 1) if "seed" in id else 1) for id in MODELS}
    models["qwen3.5-9b"] |= SHORT_PROMPTS
    recipes = {
        "*": small_recipe(PROCESSES, learning_rate=1e-3, batch_size=1, accumulation=2),
        "pt_grpo": {"optimiser": {"batch_size": 8, "group_size": 8}, "save_steps": 2},
        "mix_concise": {"processes": 1},
    }
    project.study(
        [],
        runs={
            "served": {"models": MODELS, "methods": ["full_think", "no_think", "speculative_entropy"]},
            "trained": {"models": MODELS[:1], "methods": ["prompt_tuning", *TRAINED, "mixreasoning"]},
        },
        datasets=["asked"],
        shards=1,
        engine={"kind": "vllm", "arguments": SERVER_ARGUMENTS} if find_vllm() else {"kind": "transformers"},
        overrides={"models": models, "training": recipes},
    )
    log = project.folder / "workflow.log"
    with log.open("w") as file:
        options = {"env": SEVERAL_PROCESSES, "stdout": file, "stderr": file}
        first = project.start("run", "--study=mine", start_new_session=True, **options)
        saved = "results/store/checkpoints/*/trainer/checkpoint-[24]/saved"
        wait_for(lambda: first.poll() is not None or any(project.folder.glob(saved)), seconds=3600)
        if first.poll() is None:
            os.killpg(first.pid, signal.SIGKILL)
            first.wait()
            project.start("run", "--study=mine", **options).wait()
    results = project.folder / "results" / "mine"
    assert (results / "study.json").exists(), log.read_text()[-5000:]
    description = json.loads((results / "study.json").read_text())
    return SimpleNamespace(
        log=log.read_text(),
        runs={(run["model"], run["method"]): run for run in description["runs"]},
        steps=description["training"],
        accuracy={
            (row["model"], row["method"]): float(row["accuracy"])
            for row in project.table(results / "runs.csv")
        },
    )


def finished(done, method, model="qwen3.5-9b"):
    run = done.runs[model, method]
    assert not run["failure"], run["failure"]
    return run


def how_trained(done, method):
    finished(done, method)
    return re.search(rf"{method}: training on .*", done.log)[0]


@pytest.mark.parametrize("model", MODELS)
def test_each_architecture_answers_in_both_modes_with_entropies(done, model):
    for method in ("full_think", "no_think", "speculative_entropy"):
        assert finished(done, method, model)["problems"] == 4


@pytest.mark.skipif(PROCESSES == 1, reason="not tried, for want of a second GPU: FSDP")
@pytest.mark.parametrize("method", TRAINED)
def test_each_trainer_runs_under_fsdp(done, method):
    assert "under FSDP" in how_trained(done, method)


@pytest.mark.parametrize("method", TRAINED)
def test_trained_weights_are_served_and_have_learnt(done, method):
    finished(done, method)
    assert done.accuracy["qwen3.5-9b", method] == 100 > done.accuracy["qwen3.5-9b", "prompt_tuning"]


def test_an_adapter_is_served_and_takes_effect(done):
    """Its job fails if the engine gives the same log-probabilities without it."""
    assert finished(done, "mixreasoning")["provenance"]["weights"]["concise"]["adapter"]


def test_a_killed_training_resumes(done):
    finished(done, "pt_grpo")
    assert "resuming from" in done.log
    assert [step["step"] for step in done.steps["qwen3.5-9b/pt_grpo"]] == list(range(1, STEPS + 1))


def test_grpo_samples_from_the_weights_that_it_trains(done):
    finished(done, "pt_grpo")
    rewards = [step["reward"] for step in done.steps["qwen3.5-9b/pt_grpo"]]
    assert min(rewards[-2:]) > rewards[0] + 0.25


@needs_vllm
def test_the_engine_was_vllm(done):
    for run in done.runs.values():
        assert {role["engine"] for role in run["provenance"]["weights"].values()} == {"vllm"}


@needs_vllm
@needs_gpu("vLLM inside GRPO")
def test_grpo_samples_through_vllm(done):
    assert "sampling from vLLM" in how_trained(done, "pt_grpo")


@needs_gpu("training on CUDA in bfloat16")
@pytest.mark.parametrize("method", TRAINED)
def test_training_uses_the_cards(done, method):
    assert f"{GPUS} x cuda" in how_trained(done, method)


@pytest.mark.skipif(
    not find_spec("vllm"), reason="not tried, for want of the extra `vllm`: training with its kernels"
)
@needs_gpu("training with the linear-attention kernels")
def test_training_uses_the_fast_kernels(done):
    finished(done, "pt_sft")
    assert "`flash-linear-attention` is not installed" not in done.log
