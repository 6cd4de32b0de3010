"""A fault of the set-up halts with its remedy and leaves nothing stored, and a reply is what it seems."""

import json
from itertools import repeat
from pathlib import Path

import pytest

from hrbench.base.digests import digest
from hrbench.engines import retrying
from hrbench.engines.hosted.engine import HostedEngine
from hrbench.engines.hosted.host import Host
from hrbench.store.generations import REMEMBERED
from hrbench.store.records import Records
from hrbench.store.root import Store
from tests.chat_server import MODES, Response, events, fault, piece, says, usage
from tests.currency.quiz import RESULTS, number_of, pupil

GROQ = "Request too large for model `m` on tokens per minute (TPM): Limit {}, Requested 7000, please reduce."
CONTEXT = "This model's maximum context length is {} tokens. However, you requested more."
CAP = "Lower the cap of 100 in sampling.max_tokens"
NO_ROOM = "no room for a prompt beside a cap of 100 tokens. Lower sampling.max_tokens"


def worded(status, message, **fields):
    return fault(status, {"error": {"message": message, **fields}})


def line(event):
    return f"data: {json.dumps(event)}\n\n"


def one_at_a_time(quiz, **fields):
    hosted = quiz.server.hosted(**{"attempts": 1, "concurrency": 1} | fields)
    quiz.project.manifest("model", "pupil", hosted=hosted, modes=MODES)


def failed(quiz):
    return [(row["problem_id"], row["refused"]) for row in quiz.project.table(RESULTS / "failures.csv")]


def with_context(tokens):
    """A server that counts four characters as a token."""

    def script(body):
        prompt = sum(len(message["content"]) for message in body["messages"]) // 4
        if prompt + body["max_tokens"] > tokens:
            return worded(400, CONTEXT.format(tokens))
        return says("The answer is B.", "So." if body["enable_thinking"] else None)

    return script


FAULTS = {
    "a context below the cap": (worded(400, CONTEXT.format(64)), NO_ROOM),
    "a context just above the cap": (worded(400, CONTEXT.format(104)), NO_ROOM),
    "a context of no stated size": (worded(400, "Sorry.", code="context_length_exceeded"), NO_ROOM),
    "Groq": (worded(413, GROQ.format(6000), code="rate_limit_exceeded"), NO_ROOM),
    "a minute's tokens below the cap": (worded(429, GROQ.format(90)), NO_ROOM),
    "DashScope": (worded(400, "Range of max_tokens should be [1, 64]"), CAP),
    "Gemini": (
        fault(400, [{"error": {"message": 'Unknown name "seed"'}}]),
        "Name seed in the model's hosted.omit",
    ),
    "Anthropic": (worded(400, "`temperature` and `top_p` cannot both be given"), "Name temperature or top_p"),
    "a field as param": (worded(422, "Not allowed.", param="frequency_penalty"), "Name frequency_penalty"),
    "a field inside a 200": (events({"error": "stream_options is unknown"}), "Name stream_options"),
    "a key in words": (worded(400, "API key not valid."), "Check the key"),
    "a model in words": (worded(400, "The model `old` has been decommissioned."), "hosted.model"),
    "no known words": (worded(400, "Nope."), "rejects even a plain question"),
}


@pytest.mark.parametrize(("response", "remedy"), FAULTS.values(), ids=FAULTS)
def test_what_every_request_gets_halts_with_its_remedy_and_the_mended_set_up_runs(quiz, response, remedy):
    one_at_a_time(quiz)
    quiz.server.script = [response]
    assert len(quiz.run(status=1)) <= 2
    assert remedy in quiz.said
    assert failed(quiz) == []
    assert remedy in quiz.hrbench("doctor", "--study=mine", "--probe", status=2)
    quiz.server.script = pupil
    quiz.run()
    assert quiz.accuracies() == {"full_think": 100, "no_think": 50}


def test_a_judge_whose_response_format_is_refused_halts_with_that_name(quiz, project):
    refusal = fault(400, {"error": "'response_format.type' must be 'json_schema' or 'text'"})
    quiz.server.script = lambda body: refusal if "response_format" in body else pupil(body)
    hosted = quiz.server.hosted(model="judge", fields={"response_format": {"type": "json_object"}})
    project.manifest("model", "judge", hosted=hosted, modes=MODES)
    quiz.study(judge={"model": "judge", "datasets": ["quiz"]})
    quiz.run(status=1)
    assert "Name response_format in the model's hosted.omit" in quiz.said


def test_an_error_that_quotes_a_field_from_one_question_is_that_problems(quiz):
    odd = worded(400, "Cannot take this: what is the temperature of the seed?")
    quiz.server.script = lambda body: odd if "number 7" in str(body) else with_context(9999)(body)
    quiz.study(["no_think"], reference=None)
    quiz.run()
    assert failed(quiz) == [("7", "False")]


def test_one_long_prompt_is_refused_alone_and_answered_by_a_larger_server(quiz):
    Path("quiz.csv").write_text(
        Path("quiz.csv").read_text().replace("number 7?", "number 7?" + " Say." * 400)
    )
    quiz.study(["no_think"], reference=None)
    quiz.server.script = with_context(400)
    quiz.run()
    assert failed(quiz) == [("7", "True")]
    assert quiz.run() == []
    quiz.server.script = with_context(4000)
    assert list(map(number_of, quiz.run("--retry-failed"))) == [7]


def test_a_context_that_only_a_few_prompts_fit_fails_the_run_and_stores_no_refusal(quiz):
    Path("quiz.csv").write_text(Path("quiz.csv").read_text().replace("?", "?" + " Say." * 400))
    quiz.study(["no_think"], reference=None)
    quiz.server.script = with_context(500)
    quiz.run(status=1)
    assert "Raise the server's context" in quiz.said
    quiz.server.script = with_context(4000)
    assert len(quiz.run()) == 20


def test_the_probe_wants_room_for_an_ordinary_problem_beside_the_widest_cap(quiz, project):
    project.manifest("method", "long", extends="no_think", sampling={"max_tokens": 4000})
    quiz.study(["no_think", "long"], reference=None)
    quiz.server.script = with_context(4096)
    assert "a cap of 4,000 tokens" in quiz.hrbench("doctor", "--study=mine", "--probe", status=2)
    quiz.server.script = with_context(8192)
    quiz.hrbench("doctor", "--study=mine", "--probe")


def store_as_version_0_2(quiz, monkeypatch, cause):
    """Keeps a refusal of each request that the study sends, as that version did."""
    keys, generate = [], HostedEngine.generate
    with monkeypatch.context() as patch:
        patch.setattr(
            HostedEngine, "generate", lambda self, each: keys.append(each.key) or generate(self, each)
        )
        quiz.run("--store=another", "--output=elsewhere")
    records = Records(Store(Path("results/store")).generations(Host.from_fields(quiz.server.hosted()).source))
    for key in keys:
        records.put(digest([key, "refused"])[:32], {"cause": f"scripted {cause} {REMEMBERED}"})
    records.close()


@pytest.mark.parametrize(
    ("cause", "sent"),
    [
        (f"answered 400: {CONTEXT.format(104)}", 40),
        (f"answered 413: {GROQ.format(6000)}", 40),
        ("answered 413: No.", 40),
        ("answered 400: {'code': 'content_filter'}.", 0),
    ],
)
def test_of_the_refusals_that_0_2_stored_those_for_size_are_asked_again(quiz, monkeypatch, cause, sent):
    store_as_version_0_2(quiz, monkeypatch, cause)
    assert len(quiz.run(status=0 if sent else 1)) == sent


@pytest.mark.parametrize(
    "response",
    [
        fault(402, {"error": {"metadata": {"reason": "in_flight_budget_exhausted"}}}, Retry_After="0"),
        events({"error": {"code": 402, "message": "Retry after in-flight requests settle."}}),
    ],
)
def test_a_host_that_says_to_retry_is_asked_again(quiz, monkeypatch, response):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    one_at_a_time(quiz, attempts=2)
    first = [response]
    quiz.server.script = lambda body: first.pop() if first else pupil(body)
    assert len(quiz.run()) == 41


def running(*words):
    """As from a gateway that puts a finish reason and a count on every event."""
    counts = (usage(count)["usage"] for count in range(1, 99))
    return "".join(line(piece("stop", content=word) | {"usage": next(counts)}) for word in words)


@pytest.mark.parametrize(
    "broken",
    [
        Response(running("The ", "answer ")),
        Response(running("The ")),
        Response(running("The ", "answer ", "") + line(usage(2))),
        Response(running("The ", "answer "), then=repeat(": keep-alive\n\n", 3000)),
    ],
    ids=["closed", "closed after one", "closed after a count", "stalled"],
)
def test_a_stream_that_always_says_stop_is_whole_only_at_its_end(quiz, monkeypatch, broken):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    quiz.write(1).study(["no_think"], reference=None)
    one_at_a_time(quiz, attempts=3, timeout=1)
    quiz.server.script = [broken, Response(running("The ", "answer ", "is B.") + "data: [DONE]\n\n")]
    quiz.run()
    assert quiz.accuracies() == {"no_think": 100}


@pytest.mark.parametrize(
    "sent",
    [
        [piece(content="It is "), piece("stop", content="B.") | {"usage": usage(3)["usage"]}],
        [piece("stop", content="It is B."), usage(3)],
    ],
)
def test_an_ordinary_stream_needs_no_last_line(quiz, sent):
    quiz.write(1).study(["no_think"], reference=None)
    quiz.server.script = [Response("".join(map(line, sent)))]
    quiz.run()
    assert quiz.accuracies() == {"no_think": 100}


@pytest.mark.parametrize(
    "error",
    ['error: {"code": 500, "message": "slot died"}', "error: slot died", "event: error\ndata: slot died"],
)
def test_an_error_line_keeps_the_servers_words(quiz, error):
    quiz.server.script = [Response(f"{line(piece(content='The'))}{error}\n\ndata: [DONE]\n\n")]
    quiz.run(status=1)
    assert "slot died" in quiz.said


def test_a_mixture_of_providers_is_remarked_for_replies_and_verdicts(quiz, project):
    def script(body):
        text = '{"correct": false}' if body["model"] == "judge" else "The answer is A."
        provider = ("Eight", "Sixteen")[number_of(body) % 2]
        return events(piece("stop", content=text) | {"model": "same", "provider": provider}, usage(5))

    quiz.server.script = script
    project.manifest("model", "judge", hosted=quiz.server.hosted(model="judge"), modes=MODES)
    quiz.study(["no_think"], judge={"model": "judge", "datasets": ["quiz"]})
    quiz.run(status=1)
    for what in ("The replies of pupil", "s verdicts"):
        remark = f"{what} are a mixture: its host answered through Eight and through Sixteen"
        assert remark in quiz.said
        assert remark in (RESULTS / "report.html").read_text()


@pytest.mark.parametrize(
    ("more", "tokens"),
    [
        ({"total_tokens": 1015, "prompt_tokens_details": {"cached_tokens": 1000}}, 5),
        ({"total_tokens": 23, "prompt_tokens_details": {"cached_tokens": 8}}, 5),
        ({"total_tokens": 1015, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 100}, 5),
        ({"total_tokens": 15, "prompt_cache_hit_tokens": 8, "prompt_cache_miss_tokens": 2}, 5),
        ({"total_tokens": 1315, "cached_tokens": 1000}, 305),
        ({"total_tokens": 315, "prompt_tokens_details": {"cached_tokens": 8}}, 305),
    ],
)
def test_cached_prompt_tokens_are_no_reasoning(quiz, more, tokens):
    """The prompt has 10 tokens and the completion 5."""
    method = "no_think" if tokens == 5 else "full_think"
    quiz.write(1).study([method], reference=None, sampling={"max_tokens": 500})
    quiz.server.script = [events(piece("stop", content="B"), usage(5, **more))]
    quiz.run()
    assert quiz.project.table(RESULTS / "problems.csv")[0]["tokens"] == str(tokens)
