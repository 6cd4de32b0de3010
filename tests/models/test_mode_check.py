"""A model whose manifest does not fit its replies is stopped, and one that only skips its thinking is not."""

import re
import shutil
import threading
import time
from pathlib import Path

import pytest

from hrbench.models.mode_check import FIRST_REQUESTS, TEST_MESSAGES
from tests.chat_server import MODES, fault, says
from tests.completions_server import MINIATURE, CompletionsServer
from tests.currency.quiz import number_of, pupil

SWAPPED = {"think": MODES["no_think"], "no_think": MODES["think"]}
BRACKETS = {"open": "[THINK]", "close": "[/THINK]"}
TEST_QUESTION = TEST_MESSAGES[0]["content"]


def is_test(body):
    return body["messages"][-1]["content"] == TEST_QUESTION


@pytest.fixture
def local(quiz):
    """Runs methods on 20 problems with the miniature model under another manifest."""

    def run(methods, *, status=0, engine=None, **fields):
        quiz.project.manifest("model", "own", extends="miniature", **fields)
        quiz.project.study(methods, model="own", **{"engine": engine} if engine else {})
        said = quiz.hrbench("run", "--study=mine", "--limit=20", status=status)
        (table,) = Path("results/mine").glob("*/runs.csv")
        rows = quiz.project.table(table)
        return said, {row["method"]: float(row["accuracy"]) for row in rows if row["accuracy"]}

    return run


@pytest.fixture
def renamed(tmp_path):
    """The miniature model, with [THINK] in the place of <think>."""
    folder = shutil.copytree(MINIATURE, tmp_path / "renamed")
    for path in (*folder.glob("tokenizer*.json"), folder / "chat_template.jinja"):
        path.write_text(path.read_text().replace("<think>", "[THINK]").replace("</think>", "[/THINK]"))
    return folder


@pytest.mark.parametrize("method", ["full_think", "s1_budget_high", "deer", "budget_low", "prompt_tuning"])
def test_misnamed_markers_stop_any_method_that_thinks_until_they_are_mended(local, renamed, method):
    for _ in range(2):
        said, scores = local([method], path=renamed, status=1)
        assert "no reasoning between <think> and </think>" in said and "markers in `reasoning`" in said
        assert "[/THINK]" in said and not scores
    cues = {"deer": {"cue": "[/THINK]\n\n"}}
    assert local([method], path=renamed, reasoning=BRACKETS, parameters=cues)[1] == local([method])[1]


@pytest.mark.parametrize(
    ("reasoning", "fault"),
    [
        ({"close": "</thought>"}, "no answer after </thought>"),
        ({"open": "<thought>"}, "no reasoning between <thought> and </think>"),
        ({"answer_header": "Answer:"}, "no answer after Answer:"),
    ],
)
def test_one_wrong_marker_is_found_also_in_replies_from_the_store(local, reasoning, fault):
    assert local(["full_think"])[1] == {"full_think": 100}
    said, scores = local(["full_think"], reasoning=reasoning, status=1)
    assert fault in said and not scores


@pytest.mark.parametrize("stored", [False, True])
def test_swapped_modes_give_no_score(local, stored):
    if stored:
        local(["full_think", "no_think"])
    said, scores = local(["full_think", "no_think"], modes=SWAPPED, status=1)
    assert re.search("replies with (no )?reasoning .*switch in modes", said) and not scores
    assert local(["full_think", "no_think"])[1]["full_think"] == 100


def test_a_closing_text_without_the_closing_marker_is_refused(quiz):
    path = quiz.project.manifest("model", "own", extends="miniature", reasoning={"closing": "Done."})
    assert "reasoning.closing: lacks </think>" in quiz.hrbench("validate", path, status=2)


def test_a_vllm_server_gets_only_the_first_requests_of_a_model_that_does_not_think(local):
    with CompletionsServer(lambda prompt, body: "\n</think>\n\n\\boxed{1}") as server:
        engine = {"kind": "vllm", "url": server.url}
        said, _ = local(["full_think"], engine=engine, status=1)
        assert "no reasoning" in said and len(server.bodies) == FIRST_REQUESTS + 1
        assert list(local(["full_think"], engine=engine, check_modes=False)[1]) == ["full_think"]


def test_stored_replies_of_local_weights_prove_no_think_for_a_run_that_goes_on(quiz):
    together = threading.Barrier(12, timeout=10)

    def script(prompt, body):
        if len(server.bodies) > 12:
            together.wait()
        return "\\boxed{1}"

    with CompletionsServer(script) as server:
        quiz.project.study(
            ["no_think"], model="miniature", engine={"kind": "vllm", "url": server.url, "attempts": 1}
        )
        for repeats in (1, 2):
            quiz.hrbench(
                "run", "--study=mine", "--limit=12", f"--repeats={repeats}", "--set=sampling.temperature=1"
            )
        assert len(server.bodies) == 24


@pytest.mark.parametrize(
    ("method", "reply"),
    [
        ("full_think", says("The answer is A.")),
        ("full_think", says("<think>\n</think>The answer is A.")),
        ("no_think", says("The answer is B.", "So.")),
        ("no_think", says("So.</think>The answer is B.")),
    ],
)
def test_a_host_that_ignores_a_switch_is_stopped_and_none_of_its_replies_is_kept(quiz, method, reply):
    quiz.study([method])
    quiz.server.script = lambda body: reply
    assert len(quiz.run(status=1)) == FIRST_REQUESTS + 1
    assert "Put its own switch in modes." in quiz.said
    quiz.server.script = pupil
    assert len(quiz.run()) == 20
    assert quiz.accuracies() == {method: 100 if method == "full_think" else 50}


def test_a_host_is_checked_anew_although_the_store_has_good_replies(quiz):
    quiz.study(["full_think"])
    quiz.run("--limit=5")
    quiz.server.script = lambda body: says("The answer is A.")
    assert len(quiz.run(status=1)) == FIRST_REQUESTS + 1


def test_skipped_thinking_that_comes_first_is_kept_and_nothing_is_asked_twice(quiz):
    def skips_most(body):
        if number_of(body) % 4:
            return says("The answer is A.")
        time.sleep(0.1)
        return pupil(body)

    quiz.study(["full_think"], reference=None)
    quiz.server.script = skips_most
    assert len(quiz.run()) == 20
    assert quiz.accuracies() == {"full_think": 25}


def test_a_model_that_skips_on_every_selected_problem_passes_by_thinking_on_the_test_question(quiz):
    quiz.study(["full_think"], reference=None)
    quiz.server.script = lambda body: says("6", "So.") if is_test(body) else says("The answer is B.")
    assert list(map(is_test, quiz.run("--limit=2"))) == [False, False, True]


@pytest.mark.parametrize("skipped", [(), (1, 5, 9, 13, 17)], ids=["only the test question", "a quarter"])
def test_skipped_thinking_does_not_prove_a_no_think_switch_that_the_host_ignores(quiz, skipped):
    def ignores_the_switch(body):
        if is_test(body) or number_of(body) in skipped:
            return says("The answer is A.")
        time.sleep(0.05)
        return says("The answer is B.", "So.")

    quiz.study(["no_think"])
    quiz.server.script = ignores_the_switch
    assert len(quiz.run(status=1)) <= FIRST_REQUESTS + len(skipped) + 1
    assert "Put its own switch in modes.no_think" in quiz.said
    quiz.server.script = pupil
    quiz.run()
    assert quiz.accuracies() == {"no_think": 50}


def test_a_model_that_now_and_then_thinks_in_no_think_passes_also_from_the_store(quiz):
    quiz.study(["no_think"], reference=None)
    quiz.server.script = lambda body: says("B", None if is_test(body) or number_of(body) % 7 else "So.")
    assert len(quiz.run("--limit=19")) == 19
    assert list(map(is_test, quiz.run())) == [False, True]


def test_stored_replies_of_a_host_that_ignored_the_switch_are_not_scored(quiz):
    def manifest(**fields):
        quiz.project.manifest("model", "pupil", hosted=quiz.server.hosted(**fields), modes=MODES)

    quiz.study(["no_think"], reference=None)
    manifest(check_modes=False)
    quiz.server.script = lambda body: says("The answer is B.", "So.")
    quiz.run("--limit=19")
    manifest()
    quiz.server.script = lambda body: says("6") if is_test(body) else pupil(body)
    quiz.run(status=1)
    assert "another hosted.stored_as" in quiz.said
    manifest(stored_as="mended")
    quiz.run()
    assert quiz.accuracies() == {"no_think": 50}


def test_a_budget_that_switches_the_thinking_off_is_stopped_although_think_works(quiz):
    budget = {"argument": "thinking_budget"}
    quiz.project.manifest("model", "pupil", hosted=quiz.server.hosted(), modes=MODES, budget=budget)
    quiz.study(["full_think", "budget_low"], reference=None)
    quiz.server.script = lambda body: says("The answer is A.") if "thinking_budget" in body else pupil(body)
    quiz.run(status=1)
    assert "Put its own switch in modes.think and budget.argument" in quiz.said
    quiz.server.script = pupil
    quiz.run()
    assert quiz.accuracies() == {"full_think": 100, "budget_low": 100}


def test_a_host_gets_the_test_question_with_the_settings_of_the_run(quiz):
    def strict(body):
        if (body["temperature"], body["max_tokens"]) != (1, 100):
            return fault(400, {"error": "temperature must be 1, and max_tokens at most 100"})
        return says("6", "So.") if is_test(body) else says("The answer is B.")

    quiz.study(["full_think"], reference=None, sampling={"temperature": 1, "max_tokens": 100})
    quiz.server.script = strict
    assert len(quiz.run("--limit=2")) == 3


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"budget": None}, "budget_low, budget_medium, routing has no effect, since the model takes no"),
        ({"sampling": {"max_tokens": 32}}, "of budget_medium has no effect, since it is no smaller than"),
        ({}, None),
    ],
)
def test_a_budget_that_can_have_no_effect_is_said_before_the_run(quiz, fields, cause):
    quiz.project.manifest("model", "own", extends="miniature", **fields)
    quiz.project.study(["full_think", "budget_low", "budget_medium", "routing"], model="own")
    for command in ("plan", "doctor"):
        said = quiz.hrbench(command, "--study=mine")
        assert cause in said if cause else "no effect" not in said
