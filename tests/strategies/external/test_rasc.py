import pytest

from hrbench.api import Question
from tests.scripted import scripted_model


def sampler(answers, long=()):
    def script(_, request):
        thought = "x" * 900 if request.sample in long else str(request.sample)
        return f"{thought}</think>\\boxed{{{answers[request.sample]}}}"

    return script


@pytest.mark.parametrize(("answers", "drawn"), [("111", 3), ("121", 3), ("12311", 5), ("1232122", 8)])
def test_sampling_stops_once_one_answer_holds_three_fifths(run, answers, drawn):
    model, engine, calls = scripted_model(sampler(answers + "9"))
    answer = run("rasc", model)
    assert len(calls) == len({request.seed for request in engine.requests}) == drawn
    assert answer.decision == ("agreed" if drawn < 8 else "sample_limit")


def test_the_first_sample_with_the_winning_answer_is_graded(run):
    model, _, _ = scripted_model(sampler("122"))
    assert run("rasc", model).reply.text == "1</think>\\boxed{2}"


def test_brevity_breaks_a_tie(run):
    model, _, _ = scripted_model(sampler("12312312", long={0}))
    assert run("rasc", model).reply.answer == "\\boxed{2}"


def test_samples_without_an_answer_do_not_agree(run):
    model, _, calls = scripted_model(lambda *_: "x" * 99, max_tokens=20)
    assert (run("rasc", model).decision, len(calls)) == ("sample_limit", 8)


@pytest.mark.parametrize(("method", "drawn"), [("rasc", 8), ("rasc_released", 3)])
def test_only_the_released_vote_takes_different_programs_for_one(run, method, drawn):
    model, _, calls = scripted_model(lambda _, request: f"</think>```python\nprint({request.sample})\n```")
    run(method, model, question=Question("?", "code"))
    assert len(calls) == drawn
