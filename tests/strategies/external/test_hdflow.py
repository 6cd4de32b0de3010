from collections import Counter

import pytest

from tests.scripted import scripted_model

YES, NO = '{"correct": true}', 'With \\boxed{5} it fails.\n{"correct": false}'
DESIGN = "Expert 1: Adder. Add.\n2. **Expert 2:** Checker. Check the sum."


def team(verdicts, design=DESIGN, pick='{"best": 2}'):
    def script(prompt, request):
        replies = {
            "Proposed solution": verdicts[request.sample],
            "Do not solve this yet": "a reflection",
            "Put together a team": design,
            "Your part: Adder": "the sum",
            "Your part": "it holds",
            "Review their work": f"solution of round {request.sample}",
            "Compare these": pick,
        }
        return next((reply for phrase, reply in replies.items() if phrase in prompt), "fast answer")

    return script


@pytest.mark.parametrize("verdict", [YES, "Who can say?", f"{NO} No, I misread it. {YES}"])
def test_a_positive_or_garbled_verdict_keeps_the_fast_answer_for_two_calls(run, verdict):
    model, _, calls = scripted_model(team([verdict]))
    answer = run("hdflow", model)
    assert (answer.decision, answer.reply.answer) == ("fast", "fast answer")
    assert [call.purpose for call in calls] == ["draft", "check"]


def test_a_judge_that_always_refuses_causes_three_slow_rounds_and_one_selection(run):
    model, engine, calls = scripted_model(team([NO] * 4))
    answer = run("hdflow", model)
    assert (answer.decision, answer.reply.answer) == ("selected", "solution of round 2")
    purposes = Counter(call.purpose for call in calls)
    assert purposes == {"draft": 1, "check": 4, "plan": 6, "expert": 6, "solve": 3, "select": 1}
    assert len({request.seed for request in engine.requests}) == len(calls)
    assert "Solution 3:\nsolution of round 3" in engine.prompts[-1]


def test_each_step_of_a_workflow_sees_the_work_before_it(run):
    model, engine, _ = scripted_model(team([NO, YES]))
    answer = run("hdflow", model)
    *_, design, first, second, conclusion, check = engine.prompts
    assert "a reflection" in design
    assert "Your part: Adder. Add." in first and "it holds" not in second
    assert "the sum\n" in second and "Your part: Checker. Check the sum." in second
    assert "the sum\n" in conclusion and "it holds" in conclusion
    assert "solution of round 1" in check
    assert (answer.decision, answer.reply.answer) == ("slow", "solution of round 1")


@pytest.mark.parametrize(("design", "experts"), [("Just add them.", 1), ("Expert 1: Adder.\n" * 9, 5)])
def test_a_workflow_has_one_to_five_experts_whatever_the_design(run, design, experts):
    model, _, calls = scripted_model(team([NO, YES], design))
    run("hdflow", model)
    assert sum(call.purpose == "expert" for call in calls) == experts


@pytest.mark.parametrize("pick", ["None is.", '{"best": 0}', '{"best": 4}'])
def test_an_unreadable_selection_takes_the_last_round(run, pick):
    model, _, _ = scripted_model(team([NO] * 4, pick=pick))
    assert run("hdflow", model).reply.answer == "solution of round 3"
