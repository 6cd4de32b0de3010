"""One bad problem does not void a run, and no verdict depends on what it would have been."""

from pathlib import Path

import pytest

from tests.chat_server import MODES, fault, says
from tests.completions_server import CompletionsServer
from tests.currency.quiz import RESULTS, STRATEGY, number_of, pupil, verdicts

FILTERED = fault(400, {"error": {"code": "content_filter", "message": "Not this one."}})
OVERLOADED = fault(503, {"error": "Busy."})


def failing(numbers, reply=FILTERED, *, thinking=True):
    def script(body):
        return reply if number_of(body) in numbers and body["enable_thinking"] == thinking else pupil(body)

    return script


def failures(quiz):
    return [
        (row["method"], row["problem_id"], row["refused"])
        for row in quiz.project.table(RESULTS / "failures.csv")
    ]


def test_a_refused_problem_is_listed_never_scored_and_sent_again_only_on_request(quiz, project):
    quiz.write(100).server.script = failing([7])
    assert len(quiz.run()) == 200
    assert "1 problem failed" in quiz.said
    assert failures(quiz) == [("full_think", "7", "True")]
    assert "Not this one." in project.table(RESULTS / "failures.csv")[0]["cause"]
    assert [row["method"] for row in project.table(RESULTS / "problems.csv") if row["problem_id"] == "7"] == [
        "no_think"
    ]
    runs = [(row["problems"], row["failed"], row["accuracy"]) for row in project.table(RESULTS / "runs.csv")]
    assert runs == [("99", "1", "100.0"), ("100", "0", "50.0")]
    assert [(each["verdict"], each["failed_problems"]) for each in quiz.verify()["numbers"]] == [
        ("reproduced", 1),
        ("reproduced", 0),
    ]
    assert "recorded: 1 problem failed" in quiz.hrbench("record", "--study=mine", "--to=n.csv", status=2)
    assert quiz.run() == quiz.run("--methods=full_think") == []
    assert len(quiz.run("--retry-failed")) == 1
    quiz.server.script = pupil
    assert list(map(number_of, quiz.run("--retry-failed"))) == [7]
    assert failures(quiz) == []


def test_a_passing_fault_is_tried_again_at_the_next_invocation(quiz):
    quiz.server.script = failing([7], OVERLOADED)
    quiz.run()
    assert failures(quiz) == [("full_think", "7", "False")]
    quiz.hrbench("plan", "--study=mine", "--json")
    assert '"requests": 1,' in quiz.out
    quiz.server.script = pupil
    assert list(map(number_of, quiz.run())) == [7]
    assert failures(quiz) == []


@pytest.mark.parametrize(
    ("problems", "failed", "percent", "status"),
    [
        (20, 1, 2, 0),
        (20, 2, 2, 1),
        (150, 3, 2, 0),
        (150, 4, 2, 1),
        (20, 2, 10, 0),
        (20, 1, 0, 1),
        (1, 1, 2, 1),
    ],
)
def test_past_its_allowance_a_run_fails_and_the_others_stand(quiz, problems, failed, percent, status):
    quiz.write(problems).study(reference=None, **({} if percent == 2 else {"max_failed_percent": percent}))
    quiz.server.script = failing(range(failed))
    quiz.run(status=status)
    assert list(quiz.accuracies()) == (["no_think"] if status else ["full_think", "no_think"])


def test_the_allowance_is_the_whole_runs_and_not_each_shards(quiz, project):
    # In the seeded order these two fall into different shards.
    rows = [f"{n},{'1 + ' * (5000 if n in (0, 1) else 1)}{n},2" for n in range(4)]
    Path("long.csv").write_text("\n".join(["id,problem,answer", *rows]))
    project.manifest("dataset", "long", domain="math", path="../../long.csv", columns={"id": "id"})
    with CompletionsServer() as server:
        project.study(["no_think"], engine={"url": server.url}, datasets=["long"], shards=4)
        quiz.run(status=1)
    assert "does not fit the context" in quiz.said
    assert failures(quiz) == [("no_think", "0", "True"), ("no_think", "1", "True")]


@pytest.mark.parametrize(
    ("number", "verdict"),
    [
        ("accuracy,99.0", "reproduced"),
        # The 100% that was observed is within 2 points of it, and the 97% that it could be is not.
        ("accuracy,100.0", "inconclusive"),
        ("accuracy,40.0", "differs"),
        # At the cap of 100 tokens, three failures bring the mean from 20 to 22.4.
        ("tokens,20.0", "inconclusive"),
        ("tokens,21.0", "reproduced"),
        ("tokens,24.8", "inconclusive"),
        ("tokens,60.0", "differs"),
    ],
)
def test_a_number_is_judged_at_both_ends_of_what_it_could_be(quiz, number, verdict):
    quiz.write(100).study(["full_think"], max_failed_percent=3)
    quiz.reference(f"pupil,full_think,quiz,{number}\n")
    quiz.server.script = failing([1, 2, 3])
    quiz.run(status=int(verdict == "differs"))
    assert verdicts(quiz.read("verdicts.json")) == [verdict]


def test_the_worst_case_is_at_the_cap_that_the_host_was_sent(quiz):
    """At the study's cap of 100 tokens this number is reproduced. At 1,000 the mean could be 49.4."""
    quiz.write(100).study(["full_think"], max_failed_percent=3)
    quiz.project.manifest(
        "model", "pupil", hosted=quiz.server.hosted(fields={"max_tokens": 1000}), modes=MODES
    )
    quiz.reference("pupil,full_think,quiz,tokens,21.0\n")
    quiz.server.script = failing([1, 2, 3])
    assert {body["max_tokens"] for body in quiz.run()} == {1000}
    assert verdicts(quiz.read("verdicts.json")) == ["inconclusive"]


def test_a_claim_takes_the_two_sides_failures_in_opposite_ways(quiz):
    """The gap is 50 points, and with ten failures on each side it could be from 40 to 60."""
    quiz.write(100).study(max_failed_percent=10)
    margins = (20, 35, 65, 80)
    quiz.reference(
        "",
        *({"method": "full_think", "metric": "accuracy", "above": "no_think", "margin": m} for m in margins),
    )
    quiz.run(status=1)
    assert verdicts(quiz.read("verdicts.json"), "claims") == [
        "holds",
        "holds",
        "contradicted",
        "contradicted",
    ]
    quiz.server.script = lambda body: FILTERED if number_of(body) < 10 else pupil(body)
    quiz.run("--store=another", status=1)
    document = quiz.read("verdicts.json")
    assert verdicts(document, "claims") == ["holds", "inconclusive", "inconclusive", "contradicted"]
    assert document["claims"][0]["notes"][0].startswith("20 answers to 10 problems failed")


def test_an_input_error_in_one_run_leaves_the_jobs_other_runs_alone(quiz, project):
    Path("odd.py").write_text(STRATEGY.replace("Mode.NO_THINK", "Mode('ultra')"))
    project.manifest("method", "odd", family="baseline", strategy="../../odd.py:solve")
    quiz.study(["odd", "no_think"])
    quiz.run(status=1)
    assert quiz.accuracies() == {"no_think": 50}
    assert "has no mode 'ultra'" in quiz.read("study.json")["runs"][0]["failure"]


def test_a_problem_that_the_judge_refuses_fails_alone(quiz, project):
    def script(body):
        if body["model"] != "judge":
            return pupil(body)
        return FILTERED if number_of(body) == 7 else says('{"correct": false}')

    quiz.server.script = script
    project.manifest("model", "judge", hosted=quiz.server.hosted(model="judge"), modes=MODES)
    quiz.study(judge={"model": "judge", "datasets": ["quiz"]})
    quiz.run()
    assert failures(quiz) == [("no_think", "7", "True")]
    assert quiz.run("--methods=no_think") == []


@pytest.mark.parametrize(
    "reply", [fault(413, {"error": "Too large."}), fault(400, {"error": {"code": "invalid_prompt"}})]
)
def test_a_fault_of_one_prompt_is_a_refusal(quiz, reply):
    quiz.server.script = failing([7], reply)
    quiz.run()
    assert failures(quiz) == [("full_think", "7", "True")]
    assert quiz.run() == []


def test_a_corrected_finish_reason_applies_to_stored_replies(quiz, project):
    quiz.server.script = lambda body: says("The answer is B.", finish="odd")
    quiz.study(["no_think"], reference=None)
    for meaning, cut_off, requests in (("length", "True", 20), ("stop", "False", 0)):
        hosted = quiz.server.hosted(finish_reasons={"odd": meaning})
        project.manifest("model", "pupil", hosted=hosted, modes=MODES)
        assert len(quiz.run()) == requests
        assert {row["cut_off"] for row in project.table(RESULTS / "problems.csv")} == {cut_off}
