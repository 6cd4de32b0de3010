"""What makes a recipe sample and train again, and what does not."""

import shutil
import sys
from pathlib import Path

import pytest

from hrbench.stages.train.stage import open_inputs
from tests.completions_server import MINIATURE
from tests.in_process import jobs_of, run_jobs

REWARD = "from prices import PRICE\ndef mine(outcome, weight=1): return outcome.correct - PRICE * weight\n"


@pytest.fixture
def keys(project):
    """Gives the keys of the examples and of the checkpoint of rt_grpo, on a copy of the miniature model."""
    folder = shutil.copytree(MINIATURE, project.folder / "weights")

    def keys_with(*, arguments=(), model=None, **recipe):
        project.manifest("model", "copy", extends="miniature", path=folder, **model or {})
        overrides = {"training": {"rt_grpo": {"dataset": "mini_train", **recipe}}}
        engine = {"kind": "vllm", "arguments": arguments}
        project.study(["rt_grpo"], model="copy", engine=engine, train_limit=2, overrides=overrides)
        jobs = run_jobs(jobs_of(), "data")
        inputs = open_inputs(jobs.plan, *jobs.of("train"))
        return inputs.examples_key, inputs.checkpoint_key

    return keys_with


def test_the_examples_are_keyed_by_the_settings_that_decide_a_reply(keys):
    found = [
        keys(),
        keys(model={"end_tokens": ["</think>"]}),
        keys(arguments=["--quantization", "fp8"]),
        keys(arguments=["--quantization", "awq"]),
        keys(rollouts={"sampling": {"top_k": 20}}),
    ]
    assert len({key for pair in found for key in pair}) == 2 * len(found)
    assert keys(model={"serve_arguments": ["-q", "fp8"]}) == found[2]


def test_a_setting_that_decides_nothing_leaves_both_keys(keys):
    """`tests/released` holds the keys of a plain recipe to those of the release."""
    plain = keys()
    assert keys(arguments=["--gpu-memory-utilization", "0.8"], model={"end_tokens": []}) == plain
    assert keys(rollouts={"sampling": {"top_k": 0}}, optimiser={"top_p": 1, "min_p": 0}) == plain
    assert keys(reward="hrbench.api:efficiency_reward") == plain


def test_a_reward_enters_the_checkpoints_key_by_its_source_and_shares_the_examples(keys, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    for folder in map(Path, ("here", "there")):
        folder.mkdir()
        (folder / "reward.py").write_text(REWARD)
    Path("here/prices.py").write_text("PRICE = 1")

    def with_reward(folder="here", **fields):
        return keys(reward=f"../../{folder}/reward.py:mine", **fields)

    found = [
        keys(),
        with_reward(),
        with_reward(parameters={"weight": 2}),
        with_reward(optimiser={"top_k": 5}),
    ]
    assert with_reward("there") == found[1]
    Path("here/prices.py").write_text("PRICE = 2")
    found.append(with_reward())
    Path("here/reward.py").write_text(REWARD.replace("-", "+"))
    found.append(with_reward())
    examples, checkpoints = map(set, zip(*found, strict=True))
    assert (len(examples), len(checkpoints)) == (1, 6)


def test_two_rewards_that_one_function_made_have_two_checkpoints(keys, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    Path("made.py").write_text(
        "def at(price): return lambda outcome: -price * outcome.tokens\ncheap, dear = at(1), at(2)\n"
    )
    assert keys(reward="../../made.py:cheap") != keys(reward="../../made.py:dear")
