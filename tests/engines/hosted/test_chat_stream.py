"""Finish reasons, typed parts, token counts and stalls. The cap is 20."""

import json
from itertools import chain, repeat

import pytest

from hrbench.engines.hosted.spending import spent
from hrbench.engines.request import Finish, Generation, Sampling
from tests.chat_server import PROMPT_TOKENS, Response, events, piece, says, usage


def line(event):
    return f"data: {json.dumps(event)}\n\n"


@pytest.mark.parametrize(
    ("reason", "finish"),
    [
        *((reason, Finish.END) for reason in ("STOP", "eos_token", "stop_sequence", "COMPLETE", "End_Turn")),
        *((reason, Finish.LENGTH) for reason in ("MAX_TOKENS", "model_length", "repetition")),
    ],
)
def test_a_finish_reason_is_known_in_any_case(ask, reason, finish):
    (reply,), _ = ask([says("4", finish=reason, tokens=20)])
    assert reply.finish is finish


def test_an_unknown_finish_reason_is_named_with_the_field_that_maps_it(ask):
    (error,), _ = ask([says("4", finish="weary")])
    assert "hosted.finish_reasons: {'weary': stop}" in str(error)


@pytest.mark.parametrize(
    ("response", "finish"),
    [
        (says("\n", "so", tokens=20), Finish.LENGTH),
        (says(None, "so", finish="weary", tokens=20), Finish.LENGTH),
        (says(None, tokens=20), Finish.LENGTH),
        (says("<think>so", tokens=20), Finish.LENGTH),
        (says("so, with the tag in the prompt", tokens=20), Finish.LENGTH),
        (says("so", "so", tokens=20), Finish.LENGTH),
        (says(None, "so", tokens=19), Finish.END),
        (says("4", "so", tokens=20), Finish.END),
        (says("<think>so</think>4", tokens=20), Finish.END),
    ],
)
def test_only_a_reply_that_is_all_reasoning_and_at_the_cap_is_cut_off_by_any_name(ask, response, finish):
    (reply,), _ = ask([response], thinks=True)
    assert reply.finish is finish


@pytest.mark.parametrize(
    "thought",
    [
        {"type": "thinking", "thinking": "so"},
        {"type": "thinking", "thinking": [{"type": "text", "text": "s"}, {"type": "text", "text": "o"}]},
        {"type": "reasoning", "text": "so"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "so"}]},
        {"text": "so", "thought": True},
    ],
)
def test_typed_parts_are_sorted_into_reasoning_and_answer(ask, thought):
    parts = [thought, {"type": "image_url", "image_url": "x"}, {"type": "text", "text": "4"}, "2"]
    (reply,), _ = ask([says(parts)])
    assert (reply.reasoning, reply.text) == ("so", "42")


@pytest.mark.parametrize(
    ("completion", "reasoning", "total", "cost"),
    [
        (306, 300, 316, 306),
        (306, 300, None, 306),
        (300, 300, 310, 300),
        (6, 300, 316, 306),
        (400, 300, 710, 700),
        (6, None, 316, 306),
        (6, 300, None, 306),
        (6, 300, 16, 306),
        (None, None, 316, 306),
        (306, None, 0, 306),
    ],
)
def test_reasoning_is_charged_once_wherever_it_is_counted(ask, tmp_path, completion, reasoning, total, cost):
    counted = usage(completion, total_tokens=total, completion_tokens_details={"reasoning_tokens": reasoning})
    (reply,), _ = ask([events(piece("stop", content="4"), counted)], sampling=Sampling(max_tokens=1000))
    assert (reply.tokens, spent(tmp_path)) == (cost, PROMPT_TOKENS + cost)


def test_a_stored_count_that_left_the_reasoning_out_is_made_whole():
    assert Generation("4", 6, Finish.END, reasoning_tokens=300).tokens == 306


def test_the_name_that_the_host_answers_as_is_kept(ask):
    named = events(piece("stop", content="4") | {"model": "scripted-0601"}, usage(1))
    replies, _ = ask([named, says("4")], 2)
    assert [reply.served_by for reply in replies] == ["scripted-0601", None]


@pytest.mark.parametrize("filler", [": keep-alive\n\n", line(piece(content="")), "\n"])
def test_a_host_that_sends_no_token_is_timed_out_whatever_else_it_sends(ask, filler):
    stalled = Response(line(piece(content="4")), then=repeat(filler, 3000))
    (error,), _ = ask([stalled], timeout=0.3, attempts=1)
    assert "sent no token for 0.3 s" in str(error)


def test_a_reply_may_take_longer_than_the_time_out_and_its_connection_need_not_close(ask):
    tokens = repeat(line(piece(content="4")), 150)
    slow = Response("", then=chain(tokens, [says("2").text], repeat(": keep-alive\n\n", 3000)))
    (reply,), _ = ask([slow], timeout=2, attempts=1)
    assert reply.text == "4" * 150 + "2"


def test_nothing_is_waited_for_after_the_end_of_a_stream(ask):
    (reply,), _ = ask([Response(says("4").text, then=repeat(line(piece(content="late")), 5))])
    assert reply.text == "4"
