import re
from dataclasses import replace

import pandas as pd
import pytest

from hrbench.report.failures import Failures
from hrbench.report.layout import layout_of
from hrbench.report.writing import write_report
from hrbench.results.opening import open_folder
from hrbench.verify.verification import verify
from tests.report.studies import leave_transcripts
from tests.report.test_report import words
from tests.verify.made_up import describe, results_folder

DECISIONS = {"t": "think", "n": "no_think", "b": "budget", "e": "escalated"}


def answers(method, grades, decisions, tokens):
    """A character a problem."""
    return pd.DataFrame(
        {"model": "m", "method": method, "dataset": "d", "repeat": 0}
        | {"problem_id": [f"p{index}" for index in range(len(grades))], "tokens": list(map(int, tokens))}
        | {"correct": [each == "+" for each in grades], "decision": [DECISIONS[each] for each in decisions]}
    )


RUNS = [
    answers("full_think", "++++++--", "tttttttt", "99999999"),
    answers("no_think", "+-----+-", "nnnnnnnn", "11111111"),
    answers("routing", "+----+--", "nnbbbtnt", "11354919"),
    answers("speculative_entropy", "++-++---", "neeeenne", "19999119"),
    answers("prompt_tuning", "+++++---", "tttttttt", "55555555"),
    answers("pt_sft", "+---+---", "tttttttt", "22272222"),
    answers("pt_grpo", "+++++---", "tttttttt", "44444444"),
]


def counts(folder, case):
    results = open_folder(folder)
    pattern = {case: layout_of(results.description)["failure_cases"][case]}
    (found,) = Failures(results.problems, verify(results)).cases(pattern)
    return {count.method: count.total for count in found.counts}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("trained", {"pt_sft": (3, 5), "pt_grpo": (0, 5)}),
        ("shortened", {"pt_sft": (2, 5), "pt_grpo": (0, 5)}),
        ("misrouted", {"routing": (1, 6), "speculative_entropy": (1, 6)}),
        ("small_budget", {"routing": (3, 6)}),
        ("escalated", {"speculative_entropy": (2, 5)}),
        (
            "unsolved",
            dict.fromkeys(["routing", "speculative_entropy", "prompt_tuning", "pt_sft", "pt_grpo"], (1, 1)),
        ),
    ],
)
def test_a_case_is_counted_for_every_method_that_it_can_apply_to(tmp_path, case, expected):
    assert counts(results_folder(tmp_path, RUNS), case) == expected


def test_a_failed_problem_is_in_neither_the_count_nor_what_it_is_out_of(tmp_path):
    planned = describe(RUNS).runs
    runs = tuple(
        replace(each, failed_problems=("p1",)) if each.method == "routing" else each for each in planned
    )
    folder = results_folder(tmp_path, [*RUNS[:2], RUNS[2].drop(1)], planned=RUNS, changes={"runs": runs})
    assert counts(folder, "lost") == {"no_think": (5, 6), "routing": (3, 5)}


def test_an_example_has_its_question_gold_answer_decision_and_every_call(tmp_path):
    leave_transcripts(folder := results_folder(tmp_path, RUNS), RUNS, "d", "T")
    write_report(folder)
    (case,) = [
        each for each in (folder / "report.html").read_text().split("<h3>") if "small budget" in each[:50]
    ]
    assert re.search(
        r"routing: 3 of 6\. Each count is out of the problems that full_think solved.*"
        r"T: question p4 Gold answer T: gold p4 routing wrong Decision budget Tokens 4 "
        r"Call 1: route, in the mode no_think, 3 tokens Prompt T: router's prompt T: router's choice "
        r"Call 2: solve, in the mode budget 64, .* T: reply of routing to p4 full_think right ",
        words(case),
    )


def test_a_method_run_without_baselines_still_has_its_wrong_answers_shown(tmp_path):
    assert counts(results_folder(tmp_path, RUNS[2:3]), "lost") == {"routing": (6, 8)}
