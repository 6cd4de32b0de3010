from asyncio import run

import pytest

from hrbench.api import Mode
from hrbench.strategies.prompting import choose_depth
from hrbench.strategies.routing import offered_modes, read_choice, route, write_choice
from hrbench.strategies.speculation import on_entropy, on_phrases
from hrbench.study.selection import Selection
from hrbench.study.study import Study
from tests.scripted import QUESTION, Says, scripted_model

STUDY = Study(Selection("smollm3"))
PROMPTS = STUDY.prompts("smollm3-3b", "routing")
MODES = PROMPTS["router_prompt"].reply
EFFORTS = STUDY.prompt("smollm3-3b", "router_effort").reply


@pytest.mark.parametrize(
    ("tokens", "label"), [(9, "no_think"), (10, "brief_think"), (100, "brief_think"), (101, "think")]
)
def test_prompt_tuning_is_labelled_by_the_length_of_its_reasoning(tokens, label):
    model, _, _ = scripted_model(["x" * tokens + "</think>4"])
    assert run(choose_depth(QUESTION, model)).decision == label


def test_reasoning_that_was_cut_off_counts_as_thinking():
    model, _, _ = scripted_model(["x" * 500], max_tokens=200)
    assert run(choose_depth(QUESTION, model)).decision == "think"


@pytest.mark.parametrize(
    ("form", "text", "mode"),
    [
        (MODES, '{"mode": "1", "budget": null}', Mode.THINK),
        (MODES, 'Easy.\n```json\n{"mode": "2"}\n``` {"mode": "1"}', Mode.NO_THINK),
        (MODES, '{"mode": "3", "budget": 777}', Mode.within(777)),
        (MODES, '{"mode": "3", "budget": null}', Mode.within(4096)),
        (MODES, '{"mode": "3", "budget": 0}', Mode.within(4096)),
        (MODES, '{"mode": "3", "budget": true}', Mode.within(4096)),
        (MODES, '{"mode": 2}', Mode.THINK),
        (MODES, '{"mode": ["2"]}', Mode.THINK),
        (MODES, '{"mode": "2"', Mode.THINK),
        (EFFORTS, '{"level": "medium"}', Mode("medium")),
        (EFFORTS, '{"mode": "2"}', Mode.THINK),
    ],
)
def test_the_routers_reply_is_read_as_in_the_paper(form, text, mode):
    assert read_choice(text, form, 4096) == mode


@pytest.mark.parametrize("form", [MODES, EFFORTS])
def test_each_offered_mode_can_be_written_as_a_reply(form):
    assert [read_choice(write_choice(mode, form), form, 1) for mode in offered_modes(form)] == offered_modes(
        form
    )


def test_routing_charges_both_calls_and_solves_under_its_own_system_prompt():
    model, engine, calls = scripted_model(['{"mode": "2"}', "4"])
    answer = run(route(QUESTION, model, model, **PROMPTS))
    assert (answer.decision, answer.reply.answer) == ("no_think", "4")
    assert [(call.purpose, call.tokens) for call in calls] == [("route", 14), ("solve", 2)]
    assert engine.requests[0].sampling.max_tokens == 256
    assert engine.prompts[1].startswith("[system]You are a helpful assistant.")


@pytest.mark.parametrize(
    ("length", "entropies", "decision"),
    [
        (100, [0.11] * 2, "no_think"),
        (100, [0.11] * 3, "escalated"),
        (100, [0.10] * 100, "no_think"),
        (20, [0.5], "no_think"),
        (19, [0.5], "escalated"),
    ],
)
def test_entropy_fires_at_three_tokens_or_more_than_one_in_twenty(length, entropies, decision):
    model, _, _ = scripted_model([Says("x" * (length - 1), entropies), "y</think>4"])
    assert run(on_entropy(QUESTION, model, model)).decision == decision


@pytest.mark.parametrize(
    ("draft", "decision"), [("It is 4.", "no_think"), ("HMM, 4", "escalated"), ("A waiter: 4", "escalated")]
)
def test_a_phrase_of_doubt_discards_the_draft(draft, decision):
    model, engine, calls = scripted_model([draft, "y</think>5"])
    answer = run(on_phrases(QUESTION, model, model, **STUDY.methods["speculative_trigger"].parameters))
    assert answer.decision == decision
    if decision == "escalated":
        assert answer.reply.answer == "5"
        assert draft not in engine.prompts[1]
        assert [call.purpose for call in calls] == ["draft", "solve"]
