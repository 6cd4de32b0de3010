import pytest

from hrbench.errors import InputError
from tests.chat_server import MODES, ChatServer, fault, says
from tests.in_process import jobs_of, quiz, run_stages

YES, NO = says('{"correct": true}'), says('{"correct": false}')


@pytest.fixture
def servers(project):
    """A model that describes the right option without naming it, and a judge."""
    with ChatServer([says("The magnetic one.")]) as model, ChatServer([YES]) as judge:
        quiz(project, count=1)
        project.manifest("model", "mine", hosted=model.hosted(), modes=MODES)
        hosted = {"url": judge.url, "key": None, "attempts": 1}
        project.study(
            ["no_think", "speculative_trigger"],
            model="mine",
            datasets=["quiz"],
            judge={"model": "gpt-4o", "datasets": ["quiz"]},
            overrides={"models": {"gpt-4o": {"hosted": hosted}}},
        )
        yield model, judge


@pytest.mark.parametrize(("verdict", "correct"), [(YES, "True"), (NO, "False")])
def test_the_judge_decides_what_the_rules_did_not_accept_and_is_asked_once(servers, verdict, correct):
    _, judge = servers
    judge.script = [verdict]
    run_stages()
    rows, _ = run_stages(methods="no_think")
    assert [(row["correct"], row["correct_by_rules"]) for row in rows] == [(correct, "False")]
    (body,) = judge.bodies
    assert "[Reference answer]\n(B) iron\n" in body["messages"][1]["content"]
    assert body["max_tokens"] == 256


@pytest.mark.parametrize(
    "reply", [says("The answer is (B)."), says(None, None, finish="length", tokens=32_768)]
)
def test_the_judge_is_not_asked_about_an_accepted_answer_or_an_empty_one(servers, reply):
    model, judge = servers
    model.script = [reply]
    rows, _ = run_stages()
    assert (len(rows), judge.bodies) == (2, [])


def test_as_released_the_judge_sees_only_the_start_of_the_response(servers):
    _, judge = servers
    run_stages(set="judge.characters.response=7")
    assert "[Response]\nThe mag\n" in judge.bodies[0]["messages"][1]["content"]


@pytest.mark.parametrize(
    "failure", [fault(500, "down"), says("That is incorrect."), says('{"correct": "no"}')]
)
def test_a_judge_that_fails_fails_the_run_and_is_asked_again_next_time(servers, failure):
    _, judge = servers
    judge.script = [failure]
    rows, runs = run_stages()
    assert rows == []
    assert all("grading failed" in run.failure for run in runs)
    judge.script = [YES]
    rows, _ = run_stages()
    assert [row["reason"] for row in rows] == ["correct", "correct"]


def test_without_the_judge_each_run_is_flagged_and_nothing_is_generated_again(servers):
    model, _ = servers
    _, judged = run_stages()
    rows, unjudged = run_stages(judge=False)
    assert [run.flag for run in judged] == [None, None]
    assert all("without the study's LLM judge" in run.flag for run in unjudged)
    assert ([row["reason"] for row in rows], len(model.bodies)) == (["no answer"] * 2, 1)


def test_a_study_that_has_no_judge_can_be_told_to_use_none_but_not_to_use_one(project):
    project.study(["no_think"])
    assert jobs_of(judge=False).plan.study.judge is None
    with pytest.raises(InputError, match=r"judge\.model: missing"):
        jobs_of(judge=True)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("judge.model=miniature", "has no `hosted` block"),
        ("judge.datasets=[quizz]", "Did you mean 'quiz'"),
        ("datasets=[mini_code] judge.datasets=[mini_code]", "is graded by its tests"),
    ],
)
def test_a_judge_that_cannot_work_is_refused_when_planning(servers, setting, message):
    with pytest.raises(InputError, match=message):
        jobs_of(set=setting)


def test_the_successor_is_sent_only_fields_that_it_takes_and_its_runs_are_flagged(servers):
    _, judge = servers
    address = f"overrides.models.gpt-6-luna.hosted={{url: '{judge.url}', key: null}}"
    published = "judge.published_with=gpt-4o-2024-11-20"
    assert run_stages(set=[published])[1][0].flag is None
    _, runs = run_stages(set=[published, "judge.model=gpt-6-luna", "judge.max_tokens=99", address])
    body = judge.bodies[-1]
    assert (body["model"], body["max_completion_tokens"], body["reasoning_effort"]) == (
        "gpt-6-luna",
        99,
        "none",
    )
    assert not {"max_tokens", "frequency_penalty", "presence_penalty"} & set(body)
    assert (
        runs[0].flag == "Judged by gpt-6-luna, where the published numbers were judged by gpt-4o-2024-11-20."
    )
