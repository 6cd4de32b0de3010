import pytest

from tests.scripted import scripted_model


def test_an_estimate_of_42_is_stated_in_the_second_prompt_and_not_enforced(run):
    model, engine, calls = scripted_model(["[[42]]", "x" * 100 + "</think>4"])
    answer = run("tale_ep", model)
    assert "fewer than 42 tokens" in engine.prompts[1]
    assert (len(answer.reply.reasoning), answer.reply.answer, answer.decision) == (100, "4", "estimated")
    assert [(call.purpose, call.tokens) for call in calls] == [("estimate", 7), ("solve", 110)]


@pytest.mark.parametrize(("estimate", "budget"), [("Budget: [[ 1,200 ]]", 1200), ("[[9]], no, [[30]]", 30)])
def test_the_last_bracketed_number_is_the_estimate(run, estimate, budget):
    model, engine, _ = scripted_model([estimate, "</think>4"])
    run("tale_ep", model)
    assert f"fewer than {budget} tokens" in engine.prompts[1]


@pytest.mark.parametrize("estimate", ["about 42", "[[N]]", "[[-1]]", "[[0]]", ""])
def test_an_unreadable_estimate_falls_back_and_says_so(run, estimate):
    model, engine, _ = scripted_model([estimate, "</think>4"])
    assert run("tale_ep", model).decision == "fallback"
    assert "fewer than 500 tokens" in engine.prompts[1]
