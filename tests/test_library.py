"""`hrbench.run` and `hrbench.load`."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

from hrbench import HRBenchError, load, run
from hrbench.api import Answer, Mode
from tests.currency.quiz import RESULTS, STRATEGY, pupil
from tests.project import wait_for

SCRATCH = {"models": "pupil", "datasets": ["quiz"]}


async def think_below(question, llm, k: int = 10):
    mode = Mode.THINK if int(question.text.split("number ")[1].split("?")[0]) < k else Mode.NO_THINK
    return Answer(await llm.generate(question, mode), str(mode))


def accuracies(results):
    return dict(zip(results.runs["method"], results.runs["accuracy"], strict=True))


def test_the_call_and_the_workflow_share_their_folder_their_tables_and_their_requests(quiz):
    results = run("mine")
    assert (results.folder, len(quiz.server.bodies)) == (RESULTS, 40)
    tables = {name: (RESULTS / name).read_bytes() for name in ("runs.csv", "problems.csv")}
    pd.testing.assert_frame_equal(results.runs, pd.read_csv(RESULTS / "runs.csv"), check_dtype=False)
    assert results.problems["correct"].sum() == 30
    assert quiz.run("--output=again", "--store=results/store") == []
    for name, content in tables.items():
        assert (quiz.project.folder / "again/mine" / name).read_bytes() == content
    assert [each["verdict"] for each in load("again/mine").verify()["numbers"]] == ["reproduced"] * 2


def test_a_function_is_swept_read_and_compared_inside_a_running_event_loop(quiz, capsys):
    async def cell():
        return run("mine", methods=["full_think", think_below], sweep={"k": np.array([0, 10])})

    results = asyncio.run(cell())
    assert accuracies(results) == {"full_think": 100, "think_below[k=0]": 50, "think_below[k=10]": 75}
    assert results.runs["k"].dropna().tolist() == [0, 10]
    wrong = results.show(wrong=True, methods="think_below[k=10]")["answers"]
    assert sorted(int(each["problem_id"]) for each in wrong) == [11, 13, 15, 17, 19]
    assert "Which is metal number 11?" in capsys.readouterr().out
    assert [each["accuracy_gap"] for each in results.compare(quiet=True)["comparisons"]] == [-50, -25]
    assert capsys.readouterr().out == ""


def test_what_one_result_gives_selects_the_next_run(quiz):
    rows = run("mine", methods=["no_think", think_below], cores="all").problems
    wrong = rows[~rows["correct"] & (rows["method"] == "think_below")]
    methods = pd.Series(["full_think", think_below])
    results = run("mine", methods=methods, models={"pupil"}, problems=wrong["problem_id"])
    assert accuracies(results) == {"full_think": 100, "think_below": 0}
    assert [each["won"] for each in results.compare(baseline=think_below)["comparisons"]] == [5]


def test_results_keep_their_text_when_the_notebook_changes_its_folder(quiz, monkeypatch):
    results = run("mine")
    monkeypatch.chdir("manifests")
    assert "Which is metal" in results.show(limit=1)["answers"][0]["question"]
    assert [each["verdict"] for each in results.verify()["numbers"]] == ["reproduced"] * 2


def test_a_misspelt_scope_is_not_taken_for_another(quiz):
    with pytest.raises(HRBenchError, match="Did you mean 'benchmark'"):
        run("mine").verify(scope="benchmarks")


def test_a_function_that_reads_a_changed_variable_is_never_stale(quiz):
    async def chosen(question, model):
        return Answer(await model.generate(question, mode), "fixed")

    for mode, accuracy in ((Mode.NO_THINK, 50), (Mode.THINK, 100)):
        assert accuracies(run("scratch", methods=chosen, **SCRATCH)) == {"chosen": accuracy}, mode


def test_a_file_that_is_edited_between_two_calls_is_read_again(quiz, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    folder = quiz.project.folder
    (folder / "mine.py").write_text(
        "from chosen_mode import NAME\n" + STRATEGY.replace("NO_THINK", "parse(NAME)")
    )
    for name, accuracy in (("no_think", 50), ("think", 100)):
        (folder / "chosen_mode.py").write_text(f"NAME = '{name}'")
        assert accuracies(run("scratch", methods="mine.py:solve", **SCRATCH)) == {"solve": accuracy}


def test_two_strategies_with_helpers_of_one_name_are_refused(quiz):
    for name in "ab":
        (folder := quiz.project.folder / name).mkdir()
        (folder / "helpers.py").write_text("")
        (folder / "s.py").write_text("import helpers\n" + STRATEGY.replace("solve", name))
    words = ("plan", "--study=mine", "--methods=a/s.py:a,b/s.py:b")
    assert (
        "b/helpers.py: Python has one module called helpers" in quiz.project.hrbench(*words, status=2).stderr
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["no_thnk"]}, "Did you mean 'no_think'"),
        ({"limt": 3}, "'limt' is not a setting. Did you mean 'limit'"),
        ({"methods": [len]}, "not a function defined with `async def`"),
        ({"methods": []}, "methods: has no value"),
        ({"methods": [think_below], "sweep": {"k": 3}}, "3 is not a list of values"),
        ({"methods": [think_below], "sweep": [3]}, "as in sweep="),
        ({"methods": [think_below], "sweep": {"k": [[1, 2]]}}, "A value is a number"),
        ({"methods": [think_below], "sweep": {"k": [len]}}, "A value is a number"),
        ({"problems": pd.Series([], dtype=str)}, "problems: has no value"),
        ({"cores": -1}, "cores: '-1' is neither"),
    ],
)
def test_bad_input_is_an_exception_with_the_commands_message(quiz, options, message):
    with pytest.raises(HRBenchError, match=message):
        run("mine", **options)


def test_a_run_that_fails_is_an_exception_that_names_the_line(quiz):
    async def broken(question, model):
        return {}["reply"]

    line = broken.__code__.co_firstlineno + 1
    with pytest.raises(HRBenchError, match=rf"KeyError: “'reply'” \(at test_library.py:{line}\)"):
        run("mine", methods=["no_think", broken])
    assert accuracies(load(RESULTS / "methods-broken+no_think")) == {"no_think": 50}


def test_nothing_goes_on_after_an_interruption_in_a_notebook(quiz):
    def slowly(body):
        time.sleep(0.1)
        return pupil(body)

    def press_ctrl_c():
        wait_for(lambda: quiz.server.bodies)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    async def cell():
        with pytest.raises(KeyboardInterrupt):
            run("mine")

    quiz.write(500).server.script = slowly
    threading.Thread(target=press_ctrl_c).start()
    loop = asyncio.new_event_loop()
    loop.run_until_complete(cell())
    loop.close()
    assert not [thread for thread in threading.enumerate() if "_run_beside" in thread.name]
    assert len(quiz.server.bodies) < 1000


def test_importing_the_package_and_its_api_loads_no_heavy_library():
    code = "import sys, hrbench, hrbench.api; print({'pandas', 'torch', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_results_are_selected_by_the_names_that_ran_them_and_the_environment_is_kept(quiz, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    results = run("scratch", methods=[think_below], sweep={"k": [0, 5, 10]}, limit=1, **SCRATCH)
    assert os.environ["OMP_NUM_THREADS"] == "7"
    answers = results.show(methods="mine.py:think_below[k=0|10]", quiet=True)["answers"]
    assert {each["method"] for each in answers} == {"think_below[k=0]", "think_below[k=10]"}
    with pytest.raises(
        HRBenchError, match=f"The latest results inside it: .*{re.escape(results.folder.name)}"
    ):
        load("results/scratch")


def test_a_mode_that_is_given_as_text_is_named(quiz):
    async def texty(question, model):
        return Answer(await model.generate(question, "no_think"), "no_think")

    with pytest.raises(HRBenchError, match=r"'no_think' is no Mode\. Give one such as Mode\.THINK"):
        run("scratch", methods=[texty], **SCRATCH)
