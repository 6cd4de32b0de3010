"""A gold answer is read in the forms that datasets have, and one that no reply could match stops the run."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hrbench.errors import InputError
from tests.chat_server import says
from tests.currency.quiz import number_of

HALF = r"\frac{1}{2}"
FORMS = {
    "3 + 1 = <<3+1=4>>4\n#### 4": "4",
    "She has 3 + 1 = 4.\r\n#### 1,004\r\n": "1004",
    "3 + 1 = 4\n#### 4\nThe answer is: 4": "4",
    "3 + 1 = 4\nA: 4": "4",
    rf"Half of 1 is $\boxed{{{HALF}}}$, as 2 shows.": "0.5",
    "We add 3 and 1. The answer is 4.": "4",
    "<answer>4</answer>": "4",
    "4 (apples)": "4",
    "4</s>": "4",
    "3 + 1 = 4\n#### 4<|endoftext|>": "4",
    "['4']": "4",
    str([HALF]): "0.5",
    f"['{HALF}']": "0.5",
    json.dumps([f"${HALF}$"]): "0.5",
    str(["3 + 1 = 4\n#### 4"]): "4",
    "['4', '4.0']": "4",
    "('4',)": "4",
    repr(np.array(["4"], dtype=object)): "4",
    str(np.array([4.0])): "4",
    repr([np.int64(4)]): "4",
    repr(np.str_("4")): "4",
    "b'4'": "4",
    "'4": "4",
    '="004"': "4",
    str(4.35 * 100): "435",
    # These only look like a list or a sentence.
    "[1, 2]": "[1,2]",
    "(3,4)": "(3, 4)",
    "xy = 6": "xy=6",
    "x = 1 or x = 2": "x = 1 or x = 2",
    "no solution": r"\text{no solution}",
    "5 square feet": "5",
}


def write_sheet(golds, name="sums.csv"):
    with Path(name).open("w", newline="") as file:
        rows = ([f"What is number {n}?", gold] for n, gold in enumerate(golds))
        csv.writer(file).writerows([["problem", "answer"], *rows])


def use(quiz, name="sums.csv", **fields):
    quiz.project.manifest("dataset", "sums", path=f"../../{name}", **{"domain": "math"} | fields)
    quiz.study(["no_think"], datasets=["sums"], reference=None)


def test_right_replies_are_right_in_every_form_of_gold(quiz):
    write_sheet(FORMS)
    use(quiz)
    quiz.server.script = lambda body: says(rf"\boxed{{{[*FORMS.values()][number_of(body)]}}}")
    assert len(quiz.run()) == len(FORMS)
    rows = quiz.project.table("results/mine/problems.csv")
    assert [[*FORMS][int(row["problem_id"])] for row in rows if row["reason"] != "correct"] == []


@pytest.mark.parametrize(
    ("name", "columns", "cells"),
    [
        ("sums.parquet", {}, [["4"], ["5"]]),
        ("sums.jsonl", {}, [[4], [5]]),
        ("sums.jsonl", {"solution": "answer"}, ["3 + 1 = 4\n#### 4", r"It is $\boxed{5}$."]),
    ],
)
def test_a_list_or_a_solution_gives_its_answer_and_no_other(quiz, name, columns, cells):
    table = pd.DataFrame({"problem": ["What is number 0?", "What is number 1?"], "answer": cells})
    table.to_parquet("sums.parquet")
    table.to_json("sums.jsonl", orient="records", lines=True)
    use(quiz, name, columns=columns)
    quiz.server.script = [says(r"\boxed{4}")]
    quiz.run()
    assert quiz.accuracies() == {"no_think": 50}


REFUSED = {
    "She has 3 + 1 = 4 apples.": "is a sentence",
    "3 + 1 = 4": "is a sentence",
    "Add them.\n4": "is a sentence",
    "['1', '2']": "holds several values",
    str(np.array(["1", "2"])): "holds several values",
    str(np.array([1, 2])): "holds several values",
    "{'ground_truth': '4', 'style': 'rule'}": "holds several values",
    "nan": "stands for a missing value",
    "[None]": "stands for a missing value",
    "[]": "has no final answer",
    "['']": "has no final answer",
    "\x0crac{1}{2}": "has a control character",
    r"\frac{1}{2": "the grader would not accept",
    "$ $": "the grader would not accept",
    "=3+1": "is a spreadsheet's formula",
    "1.23457E+11": "is a number that a spreadsheet has rounded",
    "2025-01-02 00:00:00": "looks like a fraction that became a date",
    "01/02/25": "looks like a fraction that became a date",
}


@pytest.mark.parametrize("golds", [[*REFUSED][:9], [*REFUSED][9:]])
def test_gold_that_no_reply_would_match_is_refused_before_any_request(quiz, golds):
    write_sheet(["4", *golds])
    use(quiz)
    assert quiz.run("--limit=1", status=1) == []
    (log,) = quiz.project.folder.glob("results/mine/*/logs/data/sums@*.log")
    for fault, gold in zip(log.read_text().splitlines()[:-1], golds, strict=True):
        assert f"answer: {REFUSED[gold]}" in fault
    assert "sums.csv: line 3: answer:" in quiz.said


def test_a_faulty_dataset_also_holds_up_the_model_that_does_not_use_it(quiz):
    write_sheet(["She has 3 + 1 = 4 apples."])
    use(quiz)
    quiz.project.manifest("model", "other", extends="pupil")
    runs = {
        model: {"models": [model], "methods": ["no_think"], "datasets": [dataset]}
        for model, dataset in (("pupil", "quiz"), ("other", "sums"))
    }
    quiz.study(runs=runs, datasets=["quiz", "sums"], reference=None)
    assert quiz.run(status=1) == []
    quiz.project.manifest("dataset", "sums", path="../../sums.csv", domain="math", keep=["ungradable"])
    assert len(quiz.run()) == 21


@pytest.mark.parametrize(
    ("cell", "columns", "message"),
    [("It follows.", {"solution": "answer"}, "has no final answer"), (["1", "2"], {}, "several values")],
)
def test_a_solution_without_an_answer_and_a_list_of_two_are_refused(load, cell, columns, message):
    with pytest.raises(InputError, match=f"line 1: answer: .*{message}"):
        load([{"problem": "q", "answer": cell}], columns=columns)


@pytest.mark.parametrize(
    ("golds", "columns"),
    [
        (["['B']", "['iron']", "B) iron", r"$\boxed{\text{B}}$", "Answer: B", "A is a gas.\n#### B"], {}),
        (["1.0", "[1]", "np.int64(1)"], {"first_option": 0}),
    ],
)
def test_a_choice_is_read_as_pandas_and_numpy_save_it(quiz, golds, columns):
    options = [(list, np.array)[n % 2](["neon", "iron", "Wood's"]) for n in range(len(golds))]
    questions = [f"Which is metal number {n}?" for n in range(len(golds))]
    pd.DataFrame({"problem": questions, "options": options, "answer": golds}).to_csv("sums.csv", index=False)
    use(quiz, domain="choice", columns=columns, options={"order": "given"})
    quiz.server.script = [says("The answer is B.")]
    assert all("A) neon\nB) iron\nC) Wood's" in body["messages"][-1]["content"] for body in quiz.run())
    assert quiz.accuracies() == {"no_think": 100}


@pytest.mark.parametrize("gold", ["['A', 'B']", "A) iron", "[]", "1.0", "nan"])
def test_a_choice_that_names_no_single_option_is_refused(load, gold):
    with pytest.raises(InputError, match="line 1: answer: must be a letter"):
        load([{"problem": "q", "options": ["neon", "iron"], "answer": gold}], domain="choice")


def test_an_option_that_is_a_list_stays_one_and_a_list_around_the_right_option_goes(load):
    rows = [{"problem": "q", "answer": "['a']", "wrong": wrong} for wrong in ("['b']", "b")]
    problems = load(rows, domain="choice", columns={"distractors": ["wrong"]}, options={"order": "given"})
    assert [problem.options for problem in problems] == [("['a']", "['b']"), ("a", "b")]


def test_the_grade_command_reads_the_same_forms(quiz):
    golds = ["3 + 1 = 4\n#### 4", "['4']", ["4"], ["5"]]
    rows = [{"id": 1, "domain": "math", "response": r"\boxed{4}", "gold": gold} for gold in golds]
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    quiz.hrbench("grade", "replies.jsonl")
    assert [json.loads(line)["correct"] for line in quiz.out.splitlines()] == [True, True, True, False]
