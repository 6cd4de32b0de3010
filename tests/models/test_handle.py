from asyncio import run

import pytest

from hrbench.api import Mode, Prompt, Question, RunError
from hrbench.models.spec import BudgetSpec
from tests.scripted import QUESTION, SILENT_TEMPLATE, scripted_model


def test_an_enforced_budget_closes_the_reasoning_and_charges_only_what_was_generated():
    model, engine, calls = scripted_model(["x" * 50 + "</think>5", "4"])
    reply = run(model.generate(QUESTION, Mode.within(8)))
    assert (reply.reasoning, reply.answer, reply.ended) == ("x" * 8, "4", True)
    assert engine.prompts[1].endswith("<think>xxxxxxxx</think>")
    assert [call.tokens for call in calls] == [8, 2]


def test_a_budget_that_runs_out_in_the_answer_lets_it_finish():
    model, _, _ = scripted_model(["x</think>1234", "34"])
    assert run(model.generate(QUESTION, Mode.within(11))).text == "x</think>1234"


def test_a_reply_within_its_budget_takes_one_call():
    model, _, calls = scripted_model(["x</think>4"])
    assert run(model.generate(QUESTION, Mode.within(100))).answer == "4"
    assert len(calls) == 1


def test_a_budget_without_effect_sends_full_thinks_very_request():
    model, engine, _ = scripted_model(["a", "a"], budget=BudgetSpec())
    run(model.generate(QUESTION, Mode.within(8)))
    run(model.generate(QUESTION, Mode.THINK))
    assert engine.requests[0].key == engine.requests[1].key


def test_a_budget_of_nothing_writes_the_whole_block_where_the_model_would_open_it():
    model, engine, _ = scripted_model(["4"], template=SILENT_TEMPLATE)
    assert run(model.generate(QUESTION, Mode.within(0))).answer == "4"
    assert engine.prompts == ["[user]What is 2+2?[assistant]<think></think>"]


def test_a_reply_cut_off_in_its_reasoning_has_no_answer():
    model, _, _ = scripted_model(["\\boxed{4} or not</think>4"], max_tokens=12)
    reply = run(model.generate(QUESTION, Mode.THINK))
    assert (reply.cut_off, reply.thinking, reply.answer) == (True, True, "")


def test_only_drafts_are_scored_by_default():
    model, _, _ = scripted_model(["4", "x</think>4"])
    assert run(model.generate(QUESTION, Mode.NO_THINK)).entropies == [0, 0]
    assert run(model.generate(QUESTION, Mode.THINK)).entropies is None


def test_a_reply_can_be_cut_before_a_stop_string_and_resumed():
    model, engine, _ = scripted_model(["ab</think>3", "c</think>4"])
    reply = run(model.resume(model.start(QUESTION, Mode.THINK), stop=[model.end_of_thinking]))
    reply = run(model.resume(model.append(model.before(reply, model.end_of_thinking), "Wait")))
    assert engine.prompts[1].endswith("<think>abWait")
    assert (reply.text, reply.inserted) == ("abWaitc</think>4", {2, 3, 4, 5})


def test_the_cap_shrinks_to_the_context_and_a_prompt_beyond_it_is_an_error():
    model, engine, _ = scripted_model(["x" * 100], context=50)
    assert run(model.generate(QUESTION, Mode.THINK)).cut_off
    assert len(engine.prompts[0]) + engine.requests[0].sampling.max_tokens == 50
    with pytest.raises(RunError, match="does not fit the context"):
        run(model.generate(Question("x" * 50, "math"), Mode.THINK))


def test_a_problem_stays_text_in_a_prompt():
    model, engine, _ = scripted_model(["4"])
    prompt = Prompt("p", "{{ problem }} {{ instruction }}", domains={"code": {"system": "Code {{ n }}."}})
    run(model.generate(Question("{{ 7*7 }} {x}", "code"), Mode.NO_THINK, prompt.given(n=1)))
    assert engine.prompts[0].startswith("[system]Code 1.[user]{{ 7*7 }} {x} Box it.")


def test_a_placeholder_without_a_value_is_an_error():
    model, _, _ = scripted_model([])
    with pytest.raises(RunError, match="'budget' is undefined"):
        model.start(QUESTION, Mode.THINK, Prompt("p", "{{ budget }}"))
