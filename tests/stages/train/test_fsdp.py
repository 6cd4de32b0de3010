"""Two processes on CPUs train the twins as one process does."""

import math
from itertools import product

import pytest
import torch
from safetensors.torch import load_file

from tests.stages.train.trainings import HEAD, METHODS, Trainings, variants
from tests.twins.study import as_twin

each_method = pytest.mark.parametrize("method", METHODS)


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
