"""The hosted engine, against a loopback server that gives the errors that the vendors document."""

import asyncio
import json
import shutil
import threading
import time
from email.utils import formatdate

import pytest

from hrbench.engines import retrying
from hrbench.engines.hosted.engine import open_hosted
from hrbench.engines.hosted.errors import retry_after
from hrbench.engines.hosted.host import Host
from hrbench.engines.hosted.spending import Spending, spent
from hrbench.engines.request import Chat, Finish, Request, Sampling
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.engines.vllm.server import serve
from hrbench.errors import RunError
from hrbench.manifests.catalog import Catalog
from hrbench.models.spec import ModelSpec
from tests.chat_server import PROMPT_TOKENS, ChatServer, Response, events, fault, piece, says, usage
from tests.completions_server import MINIATURE
from tests.in_process import run_stages

KEY = "not-a-real-key-123"
GOOD = says("4")


def vendor(id):
    return ModelSpec.from_manifest(Catalog().load("model", id, "test")).hosted


def openai_style(status, code, kind="invalid_request_error"):
    return fault(status, {"error": {"message": "scripted", "type": kind, "code": code}})


PASSING = {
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
FINAL_FOR_THE_REQUEST = {
    "SiliconFlow 400": ("deepseek-v3.1", fault(400, {"code": 20012, "message": "Bad.", "data": None})),
    "DeepSeek 422": ("deepseek-v3.1", openai_style(422, None)),
    "DashScope moderation": ("kimi-k2.5", openai_style(400, "DataInspectionFailed")),
    "moderation in mid-stream": ("kimi-k2.5", events({"error": {"code": "data_inspection_failed"}})),
    "a content filter": ("kimi-k2.5", says("4", finish="content_filter")),
}
FINAL_FOR_THE_HOST = {
    "SiliconFlow 401": ("deepseek-v3.1", fault(401, "Invalid token")),
    "SiliconFlow 404": ("deepseek-v3.1", Response("404 page not found", 404)),
    "DeepSeek 402": ("deepseek-v3.1", openai_style(402, None)),
    "DashScope unpaid": ("kimi-k2.5", openai_style(400, "Arrearage")),
    "Moonshot quota": ("kimi-k2.5", openai_style(429, None, "exceeded_current_quota_error")),
    "OpenAI quota": ("gpt-4o", openai_style(429, "insufficient_quota", "insufficient_quota")),
    "no credit in a 200": ("deepseek-v3.1", events({"error": {"code": 402, "message": "credit"}})),
}


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Sends requests at once, and gives each one's generation or error, and the server."""
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    monkeypatch.setenv("TEST_KEY", KEY + "\n")

    def ask(script, count=1, *, thinks=None, ceiling=None, sampling=Sampling(max_tokens=20), **fields):  # noqa: B008
        async def run(host):
            chat = Chat(({"role": "user", "content": "2+2?"},), {"switch": 1}, host.omit, thinks)
            requests = [Request(host.source, (), sampling, sample=n, chat=chat) for n in range(count)]
            async with open_hosted(host, ("<think>", "</think>"), Spending(tmp_path, ceiling)) as engine:
                return await asyncio.gather(*map(engine.generate, requests), return_exceptions=True)

        with ChatServer(script) as server:
            defaults = {"key": "TEST_KEY", "attempts": 3, "concurrency": 1}
            settings = {name: value for name, value in (defaults | fields).items() if value is not None}
            return asyncio.run(run(Host.from_fields(server.hosted(**settings)))), server

    return ask


def cases(table):
    return pytest.mark.parametrize(("model", "response"), table.values(), ids=table)


@cases(PASSING)
def test_a_passing_fault_is_tried_again_and_is_an_error_if_it_lasts(ask, model, response):
    script = [response, GOOD, response]
    (first, second), server = ask(script, 2, passing_errors=vendor(model).passing_errors)
    assert first.text == "4"
    assert isinstance(second, RunError)
    assert len(server.bodies) == 2 + 3


@cases(FINAL_FOR_THE_REQUEST)
def test_a_refused_request_fails_at_once_and_the_others_go_on(ask, model, response):
    (first, second), server = ask([response, GOOD], 2, passing_errors=vendor(model).passing_errors)
    assert isinstance(first, RunError)
    assert (second.text, len(server.bodies)) == ("4", 2)


@cases(FINAL_FOR_THE_HOST)
def test_after_a_bad_key_or_a_spent_quota_nothing_more_is_sent(ask, model, response):
    results, server = ask([response, GOOD], 5, passing_errors=vendor(model).passing_errors)
    assert all(isinstance(result, RunError) for result in results)
    assert len(server.bodies) == 1


def test_every_sampling_field_is_sent_and_the_reply_is_streamed(ask):
    _, server = ask([GOOD], sampling=Sampling(0.5, 0.9, 1.05, 77), omit=["seed"])
    assert server.bodies == [
        {
            "model": "scripted",
            "messages": [{"role": "user", "content": "2+2?"}],
            "temperature": 0.5,
            "top_p": 0.9,
            "repetition_penalty": 1.05,
            "max_tokens": 77,
            "frequency_penalty": 0,
            "presence_penalty": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
            "switch": 1,
        }
    ]


@pytest.mark.parametrize("names", [["reasoning"], ["reasoning_content"], ["reasoning", "reasoning_content"]])
def test_either_reasoning_field_is_read_once(ask, names):
    thought = "so\u2028then"
    counted = usage(9, completion_tokens_details={"reasoning_tokens": 7})
    (reply,), _ = ask([events(piece(**dict.fromkeys(names, thought)), piece("stop", content="4"), counted)])
    assert (reply.reasoning, reply.text, reply.tokens, reply.reasoning_tokens) == (thought, "4", 9, 7)


def test_null_content_at_the_cap_is_a_cut_off_answer(ask):
    (reply,), _ = ask([says(None, "so far", finish="length", tokens=20)])
    assert (reply.text, reply.finish, reply.tokens) == ("", Finish.LENGTH, 20)


def test_a_character_that_comes_in_halves_is_joined_and_half_of_one_is_replaced(ask):
    halves = [piece(content="4 \ud83d"), piece("length", content="\ude42\ud83d"), usage(3)]
    reply = Response("".join(f"data: {json.dumps(event)}\n\n" for event in halves))
    (generation,), _ = ask([reply])
    assert generation.text == "4 🙂\ufffd"


def test_a_server_that_does_not_stream_is_understood(ask):
    whole = usage(3) | {"choices": [{"message": {"content": "4"}, "finish_reason": "stop"}]}
    (reply,), _ = ask([Response(json.dumps(whole, indent=2))])
    assert (reply.text, reply.tokens) == ("4", 3)


def test_retry_after_is_honoured(ask):
    times = []

    def limited(body):
        times.append(time.monotonic())
        return fault(429, "slow down", Retry_After="0.3") if len(times) == 1 else GOOD

    ask(limited)
    assert times[1] - times[0] >= 0.3
    assert retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}) == pytest.approx(60, abs=2)


def test_a_silent_host_is_tried_again(ask):
    delays = [1, 0]
    (reply,), server = ask(lambda body: time.sleep(delays.pop(0) if delays else 0) or GOOD, timeout=0.4)
    assert reply.text == "4"
    assert len(server.bodies) > 1


def test_requests_in_flight_reach_the_bound_and_never_pass_it(ask):
    together, inside, counts = threading.Barrier(3, timeout=10), [], []

    def count(body):
        inside.append(body)
        counts.append(len(inside))
        together.wait()
        time.sleep(0.02)
        inside.remove(body)
        return GOOD

    ask(count, 9, concurrency=3)
    assert max(counts) == 3


@pytest.mark.parametrize(
    ("thinks", "response"),
    [
        (True, GOOD),
        (True, says("<think>\n</think>4")),
        (False, says("4", "so")),
        (False, says("so</think>4")),
    ],
)
def test_a_mode_that_takes_no_effect_stops_the_host_after_its_first_replies(ask, thinks, response):
    results, server = ask([response], 10, thinks=thinks)
    assert all("modes." in str(result) and isinstance(result, RunError) for result in results)
    assert len(server.bodies) == 3


def test_once_a_mode_has_taken_effect_the_model_may_skip_its_reasoning(ask):
    results, _ = ask([says("4", "so"), GOOD], 6, thinks=True)
    assert [result.text for result in results] == ["4"] * 6


def test_the_key_is_sent_and_a_host_that_quotes_it_does_not_get_it_into_the_error(ask):
    (error,), server = ask([fault(401, {"error": {"message": f"Incorrect key {KEY}"}})])
    assert server.keys == [f"Bearer {KEY}"]
    assert "Incorrect key <key>" in str(error)


def test_a_host_without_a_key_is_not_sent_the_one_for_openai(ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    _, server = ask([GOOD], key=None)
    assert KEY not in server.keys[0]


def test_the_ceiling_holds_over_invocations_and_is_passed_by_one_reply_at_most(ask, tmp_path):
    cost = PROMPT_TOKENS + 5
    results, server = ask([GOOD], 30, ceiling=100, concurrency=16)
    assert 100 <= spent(tmp_path) == cost * len(server.bodies) < 100 + cost
    assert "token_ceiling is 100" in str(results[-1])
    assert ask([GOOD], ceiling=100)[1].bodies == []
    assert len(ask([GOOD], ceiling=200)[1].bodies) == 1


@pytest.mark.skipif(not shutil.which("vllm"), reason="`vllm` is not on PATH")
def test_a_real_vllm_servers_chat_endpoint_agrees_with_its_completions_endpoint(project):
    methods = ["full_think", "no_think", "prompt_tuning", "routing", "speculative_trigger"]
    deployment = Deployment(str(MINIATURE), None, "float32", 4096)
    spec = EngineSpec(arguments=("--enforce-eager", "--reasoning-parser=qwen3"))

    def compare(url):
        project.manifest(
            "model",
            "chat",
            extends="miniature",
            hosted={"url": f"{url}/v1", "model": str(MINIATURE)},
            modes={
                "think": {"enable_thinking": None, "chat_template_kwargs": {"enable_thinking": True}},
                "no_think": {"enable_thinking": None, "chat_template_kwargs": {"enable_thinking": False}},
            },
            budget={"enforce": False},
        )
        runs = {"all": {"models": ["miniature", "chat"], "methods": methods}}
        project.study(
            [], runs=runs, engine={"url": url}, overrides={"models": {"miniature": {"budget": None}}}
        )
        return run_stages(limit=20)

    async def run():
        async with serve(spec, deployment, str(MINIATURE), project.folder / "vllm.log") as server:
            return await asyncio.to_thread(compare, server.url)

    rows, runs = asyncio.run(run())
    assert [run.failure for run in runs] == [None] * 10
    local, chat = (
        [(row["method"], row["extracted"], row["tokens"]) for row in rows if row["model"] == model]
        for model in ("miniature", "chat")
    )
    assert len(chat) == 100
    assert chat == local
