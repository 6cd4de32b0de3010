import pytest

from hrbench.api import Question, RunError
from tests.scripted import scripted_model


def sampler(answers, steps):
    return lambda _, request: "step\n" * (steps[request.sample] - 1) + f"\\boxed{{{answers[request.sample]}}}"


def test_a_majority_with_the_fewest_steps_is_accepted_after_five_samples(run):
    model, _, calls = scripted_model(sampler("11123", [3, 4, 4, 5, 6]))
    answer = run("dynathink", model)
    assert (answer.decision, answer.reply.answer, len(calls)) == ("fast", "step\nstep\n\\boxed{1}", 5)


def test_a_shorter_dissenter_leads_to_a_vote_among_eight_distinct_seeded_samples(run):
    model, engine, calls = scripted_model(sampler("11123222", [3, 4, 4, 2, 6, 5, 5, 5]))
    answer = run("dynathink", model)
    assert (answer.decision, answer.reply.answer, len(calls)) == ("slow", "step\n\\boxed{2}", 8)
    assert len({request.seed for request in engine.requests}) == 8
    assert {request.sampling.temperature for request in engine.requests} == {0.7}


def test_a_second_run_sends_the_same_seeds(run):
    seeds = []
    for _ in range(2):
        model, engine, _ = scripted_model(sampler("11111", [1] * 5))
        run("dynathink", model)
        seeds.append([request.seed for request in engine.requests])
    assert seeds[0] == seeds[1]


def test_a_plurality_short_of_a_majority_is_slow(run):
    model, _, _ = scripted_model(sampler("11234111", [1] * 8))
    assert run("dynathink", model).decision == "slow"


@pytest.mark.parametrize(
    ("domain", "forms"),
    [
        ("math", ["\\boxed{0.5}", "\\boxed{\\frac{1}{2}}", "\\boxed{1/2}", "\\boxed{3}", "\\boxed{3}"]),
        ("choice", ["Answer: B", "\\boxed{B}", "The answer is (B).", "Answer: C", "Answer: C"]),
        ("code", [f"```python\n{p}\n```" for p in ("f(1)", "f( 1 )", "f(1)  # one", "f(2)", "f(2)")]),
    ],
)
def test_forms_of_one_answer_vote_together(run, domain, forms):
    model, _, _ = scripted_model(lambda _, request: forms[request.sample])
    answer = run("dynathink", model, question=Question("?", domain))
    assert (answer.decision, answer.reply.answer) == ("fast", forms[0])


def test_samples_that_were_cut_off_do_not_outvote_one_that_finished(run):
    model, _, _ = scripted_model(
        lambda _, request: "\\boxed{4}" if request.sample == 6 else "\\boxed{1}" + " so" * 99, max_tokens=50
    )
    assert run("dynathink", model).reply.answer == "\\boxed{4}"


def test_voting_at_temperature_zero_is_refused(run):
    with pytest.raises(RunError, match="every sample is the same"):
        run("dynathink", scripted_model([])[0], temperature=0)


@pytest.mark.parametrize(
    ("rating", "decision"),
    [
        ('{"confidence": 0.7}', "no_think"),
        ('{"confidence": 0.69}', "escalated"),
        ("I would say 0.9, or 0.1", "no_think"),
        ("Quite sure", "escalated"),
    ],
)
def test_the_released_version_thinks_afresh_below_a_self_rating_of_seven_tenths(run, rating, decision):
    model, engine, calls = scripted_model(["five", rating, "</think>four"])
    answer = run("dynathink_released", model)
    assert (answer.decision, answer.reply.answer) == (decision, "five" if decision == "no_think" else "four")
    assert "five" in engine.prompts[1] and "2+2" not in engine.prompts[1]
    assert [call.purpose for call in calls[:2]] == ["draft", "check"]
