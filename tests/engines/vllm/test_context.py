"""A vLLM server at engine.url whose context is shorter than the model's. The miniature's cap is 160."""

from pathlib import Path

import pytest

from tests.completions_server import CompletionsServer
from tests.currency.quiz import RESULTS


@pytest.fixture
def server(project, quiz):
    with CompletionsServer() as server:
        project.study(["no_think"], engine={"url": server.url}, datasets=["quiz"])
        yield server


@pytest.mark.parametrize("context", [128, 162])
def test_a_short_context_halts_before_any_request_and_the_mended_server_answers_all(quiz, server, context):
    server.context = context
    quiz.run(status=1)
    assert f"a context of {context:,} tokens" in quiz.said and "larger --max-model-len" in quiz.said
    assert "larger --max-model-len" in quiz.hrbench("doctor", "--study=mine", "--probe", status=2)
    assert (server.bodies, quiz.project.table(RESULTS / "failures.csv")) == ([], [])
    server.context = 1024
    assert "takes the cap of 160 tokens" in quiz.hrbench("doctor", "--study=mine", "--probe")
    quiz.run()
    assert [body["max_tokens"] for body in server.bodies] == [160] * 21


def test_a_server_that_gives_its_context_only_in_an_error_halts_too(quiz, server):
    server.script, server.fault = lambda *_: 400, "This model's maximum context length is 162 tokens."
    quiz.run(status=1)
    assert "larger --max-model-len" in quiz.said
    assert "larger --max-model-len" in quiz.hrbench("doctor", "--study=mine", "--probe", status=2)


def test_one_long_prompt_is_refused_alone(quiz, server):
    Path("quiz.csv").write_text(Path("quiz.csv").read_text().replace("number 7?", "1 + " * 800))
    server.context = 1024
    quiz.run()
    [row] = quiz.project.table(RESULTS / "failures.csv")
    assert (row["problem_id"], row["refused"], len(server.bodies)) == ("7", "True", 19)
