"""The errors that vendors document or users report, and what the hosted engine makes of each."""

import json
import threading

import pytest

from hrbench.engines.hosted.errors import Rejected
from hrbench.errors import HaltingError, Refusal, RunError, TooLong
from hrbench.manifests.catalog import Catalog
from hrbench.models.spec import ModelSpec
from tests.chat_server import KEY, Response, events, fault, piece, says, usage

GOOD = says("4")


def vendor(id):
    return ModelSpec.from_manifest(Catalog().load("model", id, "test")).hosted


def openai_style(status, code, kind="invalid_request_error"):
    return fault(status, {"error": {"message": "scripted", "type": kind, "code": code}})


def worded(status, message, code=None):
    return fault(status, {"error": {"message": message, "code": code}})


PASSING = {
    "a wait after a token limit": ("gpt-4o", worded(429, "Token limit reached, wait 2 s.")),
    "a minute's tokens in use": ("gpt-4o", worded(429, "(TPM): Limit 3000, Used 2990, Requested 116.")),
    "a rate limit on tokens": ("gpt-4o", worded(429, "The input is too long for this minute's tokens.")),
    "a model that is loading": ("gpt-4o", worded(503, "Model not found on this node.")),
    "an aborted reply": ("deepseek-v3.1", says("4", finish="insufficient_system_resource")),
    "a count that is none": ("deepseek-v3.1", says("4", tokens="many")),
    "SiliconFlow 429": ("deepseek-v3.1", fault(429, {"message": "TPM limit reached.", "data": None})),
    "SiliconFlow 503": ("deepseek-v3.1", fault(503, {"code": 50505, "message": "Overloaded.", "data": None})),
    "SiliconFlow 504": ("deepseek-v3.1", fault(504, "Gateway timeout")),
    "DashScope requests": ("kimi-k2.5", openai_style(429, "Throttling.RateQuota")),
    "DashScope tokens": ("kimi-k2.5", openai_style(429, "Throttling.AllocationQuota")),
    "DashScope passing quota": ("kimi-k2.5", openai_style(429, "insufficient_quota", "insufficient_quota")),
    "Moonshot rate": ("kimi-k2.5", openai_style(429, None, "rate_limit_reached_error")),
    "Moonshot overload": ("kimi-k2.5", openai_style(429, None, "engine_overloaded_error")),
    "DeepSeek 429": ("deepseek-v3.1", openai_style(429, None)),
    "DeepSeek 500": ("deepseek-v3.1", openai_style(500, None)),
    "DeepSeek 503": ("deepseek-v3.1", openai_style(503, None)),
    "an error in a 200": ("deepseek-v3.1", fault(200, {"error": {"code": 502, "message": "upstream"}})),
    "a flat error in a 200": ("deepseek-v3.1", fault(200, {"code": 50505, "message": "Overloaded."})),
    "an error in mid-stream": ("deepseek-v3.1", events(piece(content="4"), {"error": {"message": "gone"}})),
    "a dropped stream": (
        "deepseek-v3.1",
        Response(f"data: {json.dumps(piece(content='4'))}\n\n", dropped=True),
    ),
    "no finish reason": ("deepseek-v3.1", events(piece(content="4"), usage(1))),
    "no events": ("deepseek-v3.1", events()),
    "an empty reply": ("deepseek-v3.1", says(None)),
    "no usage": ("deepseek-v3.1", events(piece("stop", content="4"))),
    "a proxy's page": ("deepseek-v3.1", Response("<html>Please wait</html>")),
}
TOO_LONG = "This model's maximum context length is {} tokens. However, you requested 4,116 tokens."
REFUSED = {
    "DashScope moderation": ("kimi-k2.5", openai_style(400, "DataInspectionFailed")),
    "moderation in mid-stream": ("kimi-k2.5", events({"error": {"code": "data_inspection_failed"}})),
    "moderation as a 403": ("gpt-4o", worded(403, "This model requires moderation. Your input was flagged.")),
    "moderation in words": ("deepseek-v3.1", worded(400, "Content Exists Risk")),
    "a content filter": ("kimi-k2.5", says("4", finish="content_filter")),
    "a filter by another name": ("kimi-k2.5", says("4", finish="SAFETY")),
}
TOO_LONG_ALONE = {
    "a cap that fills the context": ("gpt-4o", worded(400, TOO_LONG.format(20))),
    "a number that is no size": ("gpt-4o", worded(400, "Context length exceeded by 12 tokens.")),
    "more than a minute's tokens": ("gpt-4o", worded(429, "Too large (TPM): Limit 3000, Requested 4116.")),
    "a cap past the context": ("gpt-4o", worded(400, "max_tokens exceeds the context window.")),
    "OpenAI's context": ("gpt-4o", openai_style(400, "context_length_exceeded")),
    "vLLM's context": ("gpt-4o", worded(400, TOO_LONG.format("4,096"))),
    "DashScope's context": ("kimi-k2.5", worded(400, "Range of input length should be [1, 4096]")),
}
REJECTED = {
    "an unknown 400": ("deepseek-v3.1", fault(400, {"code": 20015, "message": "Bad.", "data": None})),
    "DeepSeek 422": ("deepseek-v3.1", openai_style(422, None)),
    "a cap out of range": ("kimi-k2.5", worded(400, "Range of max_tokens should be [1, 16]")),
    "retired in words": ("gpt-4o", worded(400, "The model `old-4.5` has been decommissioned.")),
    "unknown in words": ("gpt-4o", worded(400, "Unknown model: old-4.5")),
    "OpenRouter no model": ("gpt-4o", worded(400, "old/model is not a valid model ID", 400)),
    "xAI bad key": ("gpt-4o", fault(400, {"code": "Bad argument", "error": "Incorrect API key provided."})),
    "Gemini bad key": ("gpt-4o", fault(400, [{"error": {"code": 400, "message": "API key not valid."}}])),
    "OpenAI unknown field": ("gpt-4o", worded(400, "Unrecognized request argument supplied: top_k")),
    "OpenAI field": ("gpt-4o", openai_style(400, "unsupported_parameter")),
}
FINAL_FOR_THE_HOST = {
    "an unknown finish reason": ("gpt-4o", says("4", finish="weary")),
    "SiliconFlow no model": ("deepseek-v3.1", fault(400, {"code": 20012, "message": "Bad.", "data": None})),
    "SiliconFlow balance": ("deepseek-v3.1", fault(403, {"code": 30011, "message": "Pay.", "data": None})),
    "an unknown 403": ("deepseek-v3.1", fault(403, "Forbidden")),
    "a 403 with a passing code": ("kimi-k2.5", openai_style(403, "insufficient_quota")),
    "DashScope overdue": ("kimi-k2.5", openai_style(429, "PostpaidBillOverdue", "insufficient_quota")),
    "DashScope free quota": (
        "kimi-k2.5",
        worded(429, "Free allocated quota exceeded.", "insufficient_quota"),
    ),
    "retired in mid-stream": ("kimi-k2.5", events({"error": {"code": "Endpoint.AccessDenied"}})),
    "Zhipu balance": ("gpt-4o", worded(429, "余额不足或无可用资源包", "1113")),
    "a status as text": ("gpt-4o", events({"error": {"code": "402", "message": "credit"}})),
    "OpenAI limit": ("gpt-4o", openai_style(429, "project_spend_limit_exceeded")),
    "a pause of a day": ("gpt-4o", fault(429, "slow down", Retry_After="86400")),
    "SiliconFlow 401": ("deepseek-v3.1", fault(401, "Invalid token")),
    "SiliconFlow 404": ("deepseek-v3.1", Response("404 page not found", 404)),
    "DeepSeek 402": ("deepseek-v3.1", openai_style(402, None)),
    "DashScope unpaid": ("kimi-k2.5", openai_style(400, "Arrearage")),
    "Moonshot quota": ("kimi-k2.5", openai_style(429, None, "exceeded_current_quota_error")),
    "OpenAI quota": ("gpt-4o", openai_style(429, "insufficient_quota", "insufficient_quota")),
    "no credit in a 200": ("deepseek-v3.1", events({"error": {"code": 402, "message": "credit"}})),
}


def cases(table):
    return pytest.mark.parametrize(("model", "response"), table.values(), ids=table)


@cases(PASSING)
def test_a_passing_fault_is_tried_again_and_is_an_error_if_it_lasts(ask, model, response):
    script = [response, GOOD, response]
    (first, second), server = ask(script, 2, passing_errors=vendor(model).passing_errors)
    assert first.text == "4"
    assert type(second) is RunError
    assert len(server.bodies) == 2 + 3


@cases(REFUSED)
def test_what_a_filter_stops_is_refused_at_once(ask, model, response):
    (first, second), server = ask([response, GOOD], 2, passing_errors=vendor(model).passing_errors)
    assert type(first) is Refusal
    assert (second.text, len(server.bodies)) == ("4", 2)


@cases(TOO_LONG_ALONE | REJECTED)
def test_a_bad_request_is_the_problems_unless_a_plain_question_gets_the_same(ask, model, response):
    (first, second), server = ask([response, GOOD], 2, passing_errors=vendor(model).passing_errors)
    assert type(first) is (TooLong if (model, response) in TOO_LONG_ALONE.values() else Rejected)
    assert (second.text, len(server.bodies)) == ("4", 3)
    results, server = ask([response], 5, passing_errors=vendor(model).passing_errors)
    assert ([type(result) for result in results], len(server.bodies)) == ([HaltingError] * 5, 2)
    assert server.bodies[1] | {"messages": []} == server.bodies[0] | {"messages": []}


@cases(FINAL_FOR_THE_HOST)
def test_after_a_bad_key_or_a_spent_quota_nothing_more_is_sent(ask, model, response):
    results, server = ask([response, GOOD], 5, passing_errors=vendor(model).passing_errors)
    assert all(isinstance(result, HaltingError) for result in results)
    assert len(server.bodies) == 1


def test_a_long_error_is_shortened_and_keeps_its_remedy_and_no_part_of_the_key(ask):
    (error,), _ = ask([fault(402, f"{KEY}\n" * 100_000)])
    assert len(str(error)) < 800
    assert str(error).endswith("Settle it, and run the command again.")
    assert KEY[:4] not in str(error)


def test_a_page_in_the_place_of_a_reply_is_shown_and_points_to_the_address(ask):
    (error,), _ = ask([Response("<html>Welcome</html>")], attempts=1)
    assert "<html>Welcome" in str(error)
    assert "hosted.url" in str(error)


def test_a_pause_past_the_limit_is_given_up_with_both_numbers(ask):
    (error,), _ = ask([fault(503, "later", Retry_After="901")])
    assert "a pause of 901 s (Retry-After), and hrbench waits 900 s at most" in str(error)


def test_a_long_pause_is_announced_once(ask, caplog):
    together = threading.Barrier(4, timeout=10)

    def limited(body):
        together.wait()
        return fault(429, "slow down", Retry_After="600")

    ask(limited, 4, concurrency=4, attempts=1)
    assert caplog.text.count("asks for a pause of 600 s") == 1
