"""A server that does not keep to the cap halts the run, and its replies are neither stored nor reused."""

import pytest

from hrbench.engines.hosted import engine
from hrbench.store import generations
from tests.chat_server import events, piece, says, usage
from tests.completions_server import CompletionsServer, seeded_reply
from tests.completions_server import events as completion
from tests.currency.quiz import pupil

SHORT = says(None, "Iron is", finish="length", tokens=66)
LONG = says("The answer is A. " * 200, tokens=1000)
FAULTS = [
    ("full_think", SHORT, "cut a reply off at 66 tokens, under a cap of 100"),
    ("full_think", says(None, "Iron is", finish="model_length", tokens=66), "has a limit of its own"),
    ("no_think", LONG, "wrote 1,000 tokens under a cap of 100, so it ignores the cap"),
    ("full_think", says("The answer is A. " * 200, "So.", tokens=1000), "ignores the cap"),
    ("full_think", says(f"<think>{'So. ' * 1000}</think>A", tokens=1000), "ignores the cap"),
]
RIGHT = {"full_think": 100, "no_think": 50}


@pytest.mark.parametrize(("method", "reply", "fault"), FAULTS)
def test_a_host_that_keeps_another_cap_is_halted_until_it_is_mended(quiz, method, reply, fault):
    quiz.study([method])
    quiz.server.script = lambda body: reply
    assert len(quiz.run(status=1)) <= 8
    assert fault in quiz.said
    quiz.server.script = pupil
    assert len(quiz.run()) == 20
    assert quiz.accuracies() == {method: RIGHT[method]}


@pytest.mark.parametrize(("method", "reply"), [("full_think", SHORT), ("no_think", LONG)])
def test_such_replies_that_an_earlier_version_stored_are_replaced_once(quiz, monkeypatch, method, reply):
    quiz.study([method], reference=None)
    quiz.server.script = lambda body: reply
    with monkeypatch.context() as earlier:
        for module in (engine, generations):
            earlier.setattr(module, "cap_fault", lambda request, generation: None)
        quiz.run("--limit=10")
    quiz.server.script = pupil
    assert len(quiz.run()) == 20
    assert quiz.accuracies() == {method: RIGHT[method]}
    assert quiz.run("--limit=15") == []


@pytest.mark.parametrize(
    "reply",
    [
        says(None, "Iron is", finish="length", tokens=92),
        says(None, "Iron iron iron", finish="repetition", tokens=30),
        says("The answer is B.", "So. " * 1000, tokens=1000),
        events(
            piece("stop", content="The answer is B."),
            usage(1000, completion_tokens_details={"reasoning_tokens": 990}),
        ),
    ],
    ids=["counted a little short", "a stopped loop", "thinking beside the cap", "hidden thinking"],
)
def test_a_reply_may_miss_the_cap_for_other_reasons(quiz, reply):
    quiz.study(["full_think"], reference=None)
    quiz.server.script = lambda body: reply
    assert len(quiz.run("--limit=2")) == 2


def test_a_vllm_server_with_a_limit_of_its_own_is_halted(quiz):
    def limited(prompt, body):
        return completion("1 " * 50, body | {"max_tokens": 20})

    with CompletionsServer(limited) as server:
        quiz.project.study(["no_think"], engine={"kind": "vllm", "url": server.url})
        quiz.hrbench("run", "--study=mine", "--limit=20", status=1)
        said = quiz.hrbench("run", "--study=mine", "--limit=20", status=1)
        assert "the vLLM server cut a reply off at 20 tokens, under a cap of 160" in said
        server.script, server.bodies[:] = seeded_reply, []
        quiz.hrbench("run", "--study=mine", "--limit=20")
        assert len(server.bodies) == 20
