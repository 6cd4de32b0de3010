"""Equal questions are one problem."""

import json
from pathlib import Path

import pytest

from hrbench.errors import InputError
from tests.currency.quiz import RESULTS


def write_copies(name_of, rows=()):
    """The quiz's first 12 problems, 32 times over, with other spacing and another order of the options."""
    copies = [
        f"{name_of(copy, n)},Which is{' ' * (1 + copy % 3)}metal number {n}{' ' * (copy % 2)}?,"
        + ("iron,neon,A" if copy % 2 else "neon,iron,B")
        for copy in range(32)
        for n in range(12)
    ]
    Path("quiz.csv").write_text("\n".join(["id,problem,a,b,answer", *copies, *rows]))


def comparison(quiz):
    quiz.hrbench("compare", RESULTS, "--json")
    return json.loads(quiz.out)["comparisons"]


@pytest.mark.parametrize(
    ("name_of", "fields"), [(lambda copy, n: 12 * copy + n, {"rows": 384}), (lambda _, n: n, {"rows": 12})]
)
def test_copies_give_the_interval_of_the_problems_alone(quiz, name_of, fields):
    quiz.write(12).run()
    alone = comparison(quiz)
    write_copies(name_of)
    quiz.dataset(**fields)
    assert quiz.run() == []
    assert "384 rows hold 12 different problems" in quiz.said
    assert {row["problems"] for row in quiz.project.table(RESULTS / "runs.csv")} == {"12"}
    assert comparison(quiz) == alone
    assert {each["verdict"] for each in quiz.verify()["numbers"]} == {"reproduced"}


def test_copies_with_another_gold_answer_stop_the_run_unless_they_are_kept(quiz):
    write_copies(lambda copy, n: 12 * copy + n, ["x,Which is metal number 3?,neon,iron,A"])
    assert quiz.run(status=1) == []
    assert "line 386: has the question of" in quiz.said
    assert "line 5, with another gold answer" in quiz.said
    quiz.dataset(keep=["copies"])
    quiz.study(["no_think"], reference=None)
    quiz.run()
    assert len(quiz.project.table(RESULTS / "problems.csv")) == 385


def test_math_copies_may_spell_their_answer_in_other_ways(load):
    rows = [("Find 1+1.", "2"), ("Find 1 + 1.\n", "2.0"), ("Find 1 1.", "1"), ("Find 11.", "11")]
    rows += [("Find x.", "1"), ("Find X.", "2"), ("Find\u00a0x.", "['1']")]
    problems = load([{"problem": text, "answer": gold} for text, gold in rows])
    assert [problem.id for problem in problems] == ["0", "2", "3", "4", "5"]
    with pytest.raises(InputError, match=r"line 2: has the question of .*line 1, with another gold"):
        load([{"problem": "q", "answer": gold} for gold in (1, 2)])


@pytest.mark.parametrize(
    ("domain", "column", "cells"),
    [
        ("choice", "options", [["x", "y"], ["x", "z"], ["x", "y "]]),
        ("code", "tests", [[{"input": "1", "output": output}] for output in ("1", "2", "1\n")]),
    ],
)
def test_other_options_or_tests_make_another_problem(load, domain, column, cells):
    problems = load([{"problem": "Which?", "answer": "A", column: cell} for cell in cells], domain=domain)
    assert [problem.id for problem in problems] == ["0", "1"]


def test_the_papers_training_set_keeps_every_row_and_so_its_checkpoints(load):
    rows = [
        {"problem": "q", "solution": solution}
        for solution in (r"\boxed{1}", r"\boxed{2}", r"The answer is 3: $\boxed{}$.")
    ]
    assert [problem.gold for problem in load(rows, id="math_lighteval", rows=3)] == ["1", "2", None]
