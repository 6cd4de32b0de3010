"""Hosted models, from their manifests to graded rows."""

import pytest

from hrbench.errors import InputError
from hrbench.jobs.receipts import failures_of
from tests.chat_server import MODES, ChatServer, fault, says
from tests.in_process import generate, jobs_of, quiz, run_stages


@pytest.fixture
def server(project):
    with ChatServer() as server:
        quiz(project, count=1)
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        yield server


def as_published(project, server, model, methods, study="paper"):
    """One model of the paper's study, at the loopback server."""
    project.manifest(
        "study",
        "mine",
        extends=study,
        judge=None,
        replace={"datasets": {"gpqa": "quiz"}},
        overrides={"models": {model: {"hosted": {"url": server.url, "key": None}}}},
    )
    return {"models": model, "methods": methods, "datasets": "gpqa"}


@pytest.mark.parametrize(("study", "budget"), [("paper", 4096), ("paper-corrected", 32768)])
def test_deepseeks_full_think_has_the_budget_of_its_study(project, server, study, budget):
    generate(**as_published(project, server, "deepseek-v3.1", "full_think,budget_low", study))
    assert {body["thinking_budget"] for body in server.bodies} == {budget, 1024}
    assert {(body["temperature"], body.get("repetition_penalty")) for body in server.bodies} == {(0, None)}


def test_a_routers_budget_is_brought_into_the_hosts_range(project, server):
    server.script = [says('{"mode": "3", "budget": 5}'), says("B", "so")]
    generate(**as_published(project, server, "deepseek-v3.1", "routing"))
    assert server.bodies[1]["thinking_budget"] == 128


def test_hosted_spec_entropy_is_the_no_think_generation_and_is_flagged(project, server):
    rows, runs = run_stages(**as_published(project, server, "kimi-k2.5", "no_think,speculative_entropy"))
    assert len(server.bodies) == 1
    assert rows[0]["generations"] == rows[1]["generations"]
    assert {run.method: bool(run.flag) for run in runs} == {"no_think": False, "speculative_entropy": True}


@pytest.mark.parametrize(
    ("response", "extracted", "reason"),
    [
        (says("The answer is (B).", "The answer is (A)?"), "B", "correct"),
        (says("<think>The answer is (A)?</think>The answer is (B)."), "B", "correct"),
        (says("The answer is (A)?</think>The answer is (B)."), "B", "correct"),
        (says(None, "The answer is (B). But", finish="length", tokens=32_768), "", "cut off"),
        (says("The answer is (B). But", finish="length", tokens=32_768), "", "cut off"),
        (
            says("The answer is (B). But", "The answer is (B). But", finish="length", tokens=32_768),
            "",
            "cut off",
        ),
        (says("The answer is (B).", "The answer is (B)."), "B", "correct"),
        (says("<think>a</think>Answer: A</think>Answer: B"), "B", "correct"),
        (says("<think>a</think>Answer: B<think>Answer: A", finish="length", tokens=32_768), "B", "correct"),
        (says("Answer: B<think>Answer: A", "a", finish="length", tokens=32_768), "B", "correct"),
    ],
)
def test_reasoning_is_never_graded_wherever_the_host_puts_it(project, server, response, extracted, reason):
    server.script = [response]
    project.study(
        ["full_think"],
        model="mine",
        datasets=["quiz"],
        overrides={"datasets": {"*": {"grading": {"text": "whole"}}}},
    )
    (row,), _ = run_stages()
    assert (row["extracted"], row["reason"], row["tokens"]) == (
        extracted,
        reason,
        "32768" if "length" in response.text else "5",
    )


def test_a_refused_key_fails_the_run_and_reaches_no_file_or_log(project, server, monkeypatch, caplog):
    monkeypatch.setenv("MY_KEY", key := "not-a-real-key-123")
    project.manifest("model", "mine", hosted=server.hosted(key="MY_KEY"), modes=MODES)
    project.study(["no_think", "full_think"], model="mine", datasets=["quiz"])
    server.script = lambda body: fault(401, f"Bad key {key}") if body["enable_thinking"] else says("B")
    generate(methods="no_think")
    assert "answered 401" in failures_of(generate().of("rollout"))["mine/full_think/quiz/0"]
    assert key not in caplog.text
    assert not [
        path for path in project.folder.rglob("*") if path.is_file() and key.encode() in path.read_bytes()
    ]


def test_a_hosted_model_is_one_job_however_many_shards_there_are(project, server):
    project.study(["no_think"], model="mine", datasets=["quiz"])
    assert len(jobs_of(shards=4).of("rollout")) == 1


@pytest.mark.parametrize(
    ("method", "fields", "message"),
    [
        ("speculative_entropy", {}, "needs logprobs, which the hosted engine"),
        ("deer", {}, "needs continuation and logprobs"),
        ("pt_sft", {}, "trains the model, and mine is hosted"),
        ("no_think", {"budget": {"enforce": True}}, "budget.enforce: a host cannot be interrupted"),
        ("no_think", {"modes": {"think": {}, "no_think": {}}}, "is the same request as 'think'"),
    ],
)
def test_what_a_host_cannot_do_is_refused_when_planning(project, server, method, fields, message):
    project.manifest("model", "mine", **{"hosted": server.hosted(), "modes": MODES} | fields)
    project.study([method], model="mine", datasets=["quiz"])
    with pytest.raises(InputError, match=message):
        jobs_of()
