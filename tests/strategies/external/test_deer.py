from math import log

import pytest

from hrbench.api import Question
from tests.scripted import Says, scripted_model


def trial(text, *probabilities):
    return Says(text, logprobs=[log(p) for p in probabilities])


SURE, UNSURE = trial("{4}"), trial("{7}", 1, 0.2, 1)


@pytest.mark.parametrize(("mean", "decision"), [("arithmetic", "early_exit"), ("geometric", "think")])
def test_probabilities_1_1_1_081_exit_on_the_arithmetic_mean_and_not_on_the_geometric(run, mean, decision):
    # The first token's 0.01 is left out of the score.
    script = ["so.Wait", trial("{123}", 0.01, 1, 1, 1, 0.81), "more</think>", "4"]
    assert run("deer", scripted_model(script)[0], mean=mean).decision == decision


def test_a_confidence_at_the_threshold_does_not_exit(run):
    model, _, _ = scripted_model(["so.Wait", SURE, "</think>", "4"])
    assert run("deer", model, threshold=1.0).decision == "think"


def test_a_rejected_trial_is_charged_and_appears_in_no_later_prompt(run):
    model, engine, calls = scripted_model(["so.Wait", UNSURE, ", yes.Wait", SURE, "4"])
    answer = run("deer", model)
    assert engine.prompts[2].endswith("<think>so.Wait")
    assert not any("{7}" in prompt for prompt in engine.prompts)
    assert answer.reply.text == "so.Wait, yes.</think>4"
    assert [call.tokens for call in calls if call.purpose == "probe"] == [3, 3]


def test_an_early_exit_leaves_the_rest_of_the_reasoning_ungenerated(run, family):
    markers = family["markers"]
    whole = f"{markers.open}\nIt is 4. Wait{' check again.' * 40}{markers.closing}\\boxed{{4}}"

    def generated(threshold):
        def script(prompt, _):
            written = prompt.partition("[assistant]")[2]
            if written.endswith("\\boxed"):
                return "{4}"
            if written.endswith(markers.closing):
                return "\\boxed{4}"
            return whole.removeprefix(written)

        model, _, calls = scripted_model(script, max_tokens=2000, **family)
        answer = run("deer", model, threshold=threshold)
        assert answer.reply.answer == "\\boxed{4}"
        return sum(call.tokens for call in calls)

    assert generated(0.95) < 30
    assert generated(1.0) > 520


def test_a_trial_runs_to_the_end_of_its_box_and_no_further(run):
    script = ["so.Wait", "{\\frac{1}", trial("{2}", 1, 0.1, 1), "} and so on", "</think>", "4"]
    model, _, calls = scripted_model(script)
    assert run("deer", model).decision == "think"
    assert sum(call.tokens for call in calls if call.purpose == "probe") == len("{\\frac{1}{2}}")


def test_a_trial_takes_at_most_twenty_tokens(run):
    model, _, calls = scripted_model(["so.Wait", "{{1}", "2" * 99, "4"])
    run("deer", model)
    assert sum(call.tokens for call in calls if call.purpose == "probe") == 20


@pytest.mark.parametrize(("tried", "decision"), [("{4}\n</think>", "early_exit"), ("{4} but" * 9, "think")])
def test_with_must_close_only_a_trial_that_ends_the_reasoning_counts(run, tried, decision):
    model, _, _ = scripted_model(["so.Wait", tried, "</think>", "4"])
    assert run("deer", model, must_close=True).decision == decision


def test_after_ten_trials_the_model_thinks_on_undisturbed(run):
    model, engine, calls = scripted_model([*["so.Wait", UNSURE] * 10, "Wait Wait</think>", "4"])
    assert run("deer", model).reply.answer == "4"
    assert sum(call.purpose == "probe" for call in calls) == 10
    assert engine.requests[20].stop == ("</think>",)


def test_thinking_is_closed_at_its_share_of_the_cap(run):
    model, _, _ = scripted_model(["x" * 99, "4"], max_tokens=100)
    answer = run("deer", model)
    assert (answer.reply.text, answer.decision) == ("x" * 60 + "</think>4", "forced")


def test_a_wait_in_the_answer_starts_no_trial(run):
    model, _, calls = scripted_model(["so.</think>", "Wait, 4"])
    assert (run("deer", model).reply.answer, len(calls)) == ("Wait, 4", 2)


def test_on_code_the_trial_is_a_program_up_to_its_closing_fence(run):
    program = "\nprint(sum(map(int, input().split())))\n```"
    model, engine, calls = scripted_model(["so.Wait", program + " That is all.", "done"])
    assert run("deer", model, question=Question("?", "code"), must_close=True).decision == "early_exit"
    assert engine.prompts[1].endswith("```python")
    assert calls[1].tokens == len(program)
