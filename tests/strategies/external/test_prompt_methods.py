import pytest

from hrbench.api import Question
from tests.scripted import scripted_model

LEVELS = ("low", "medium", "high")
STATED = {
    **{f"tale_{level}": budget for level, budget in zip(LEVELS, (100, 500, 1500), strict=True)},
    **{f"tale_{level}_released": budget for level, budget in zip(LEVELS, (100, 500, 1500), strict=True)},
    **{f"budget_guidance_{level}": budget for level, budget in zip(LEVELS, (128, 512, 2048), strict=True)},
}


@pytest.mark.parametrize("domain", ["math", "choice", "code"])
@pytest.mark.parametrize("method", [*STATED, "tale_ep_released", "chain_of_draft", "sketch_of_thought"])
def test_one_call_holds_the_problem_and_ends_with_the_answer_format(run, method, domain):
    model, engine, _ = scripted_model(["4"])
    run(method, model, question=Question("Is {{ x }} odd?", domain))
    (prompt,) = engine.prompts
    assert prompt.count("Is {{ x }} odd?") == 1
    assert "Box it.[assistant]" in prompt


@pytest.mark.parametrize(("method", "budget"), STATED.items())
def test_a_stated_budget_is_in_the_prompt_and_cuts_nothing_off(run, method, budget):
    model, engine, _ = scripted_model(["x" * 3000 + "</think>4"], max_tokens=4000)
    assert len(run(method, model).reply.reasoning) == 3000
    assert f" {budget} tokens" in engine.prompts[0]


@pytest.mark.parametrize(
    ("domain", "style"),
    [("math", "Chunked Symbolism"), ("choice", "Conceptual Chaining"), ("code", "Expert Lexicons")],
)
def test_the_domain_picks_the_style_of_the_sketch(run, domain, style):
    model, engine, _ = scripted_model(["4"])
    run("sketch_of_thought", model, question=Question("?", domain))
    assert engine.prompts[0].count(style) == 2
    assert engine.prompts[0].endswith("<think></think>")


def test_the_released_deer_sends_the_request_of_full_think(run):
    model, engine, _ = scripted_model(["4", "4"])
    run("deer_released", model)
    run("full_think", model)
    assert engine.requests[0].key == engine.requests[1].key
