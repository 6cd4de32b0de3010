"""Two processes train a twin in bfloat16 under FSDP and NCCL. Where there is one card, they share it."""

import math
from statistics import median

import pytest
import torch

from tests.stages.train.trainings import HEAD, METHODS, Trainings, variants
from tests.twins.study import as_twin

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="not tried, for want of a GPU: FSDP on CUDA"),
]


@pytest.fixture(scope="module")
def qwen(twin, tmp_path_factory):
    trainings = Trainings(tmp_path_factory.mktemp("fsdp"), as_twin(twin("qwen3.5-9b")))
    trainings.run("one", *variants(["pt_sft", "pt_dpo"], "whole"), env={})
    trainings.run("two", *variants(METHODS, "whole", "resumed"), env={})
    return trainings


@pytest.mark.parametrize("method", ["pt_sft", "pt_dpo"])
def test_the_gradients_are_those_of_one_process_within_rounding(qwen, method):
    """GRPO is left out, since rounding changes which rollouts are drawn."""
    assert qwen.record("two", method)["sharded"]
    errors = qwen.gradient_errors(method)
    assert max(errors[HEAD], median(errors.values())) < 0.1


def test_the_reference_starts_as_the_policy(qwen):
    assert qwen.steps("two", "pt_dpo")[0]["loss"] == pytest.approx(math.log(2), abs=1e-3)
    assert qwen.steps("two", "pt_grpo")[0]["kl"] < 1e-3


@pytest.mark.parametrize("method", METHODS)
def test_a_resumed_training_goes_on_as_an_unbroken_one(qwen, method):
    assert qwen.record("two", method, "resumed")["first_step"] == 2
    whole, resumed = (
        [step["loss"] for step in qwen.steps("two", method, each)] for each in ("whole", "resumed")
    )
    assert len(whole) == 4
    assert resumed == pytest.approx(whole, abs=0.02)
