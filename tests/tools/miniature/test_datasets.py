import json
import re
from pathlib import Path

import pytest

from hrbench.base.paths import MANIFESTS
from tools.miniature.__main__ import main

FOLDER = MANIFESTS / "datasets" / "miniature"
SIZES = {"mini_math": 200, "mini_hard": 100, "mini_code": 50, "mini_train": 1000}


def rows(name):
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]


def evaluate(text, x=None):
    """Work a problem out from its text alone, sharing nothing with the generator."""
    start, steps = re.search(r"(x|\d+)((?:[-+*]\d)+) from left to right, modulo 21", text).groups()
    value = x if start == "x" else int(start)
    for operator, digit in re.findall(r"([-+*])(\d)", steps):
        value = {"+": value + int(digit), "-": value - int(digit), "*": value * int(digit)}[operator]
    return value % 21


def test_the_default_seed_rebuilds_the_bundled_datasets_byte_for_byte(tmp_path: Path):
    main(["--datasets-only", "--out", str(tmp_path)])
    rebuilt = {path.name: path.read_bytes() for path in (tmp_path / "datasets" / "miniature").iterdir()}
    assert rebuilt == {path.name: path.read_bytes() for path in FOLDER.glob("*.jsonl")}
    assert not (tmp_path / "models").exists()


def test_no_problem_or_id_appears_twice_in_or_across_datasets():
    assert {name: len(rows(name)) for name in SIZES} == SIZES
    everything = [row for name in SIZES for row in rows(name)]
    assert len({row["problem"] for row in everything}) == len(everything)
    assert len({row["id"] for row in everything}) == len(everything)


@pytest.mark.parametrize("name", ["mini_math", "mini_hard", "mini_train"])
def test_every_answer_follows_from_the_text_of_its_problem(name):
    for row in rows(name):
        assert row["answer"] == str(evaluate(row["problem"]))


def test_every_code_problem_has_three_distinct_tests_that_follow_from_its_text():
    for row in rows("mini_code"):
        assert len({test["input"] for test in row["tests"]}) == 3
        for test in row["tests"]:
            assert test["output"] == f"{evaluate(row['problem'], int(test['input']))}\n"
