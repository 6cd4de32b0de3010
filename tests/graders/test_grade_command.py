import json
import subprocess
import sys
from pathlib import Path

import pytest

from hrbench.cli.main import main
from hrbench.graders.math import pool


def cases_in(name):
    return [json.loads(line) for line in Path(__file__).with_name(name).read_bytes().splitlines()]


CASES = cases_in("grader_cases.jsonl")
"""Model-labelled, after public reports of faults in other graders."""
BY_KIND = [case for number in (2, 3, 4, 5, 6) for case in cases_in(f"grader_cases_{number}.jsonl")]
"""Model-labelled too: more such faults, and right and wrong answers in each kind of wording."""
MOST_MISGRADED = {"math": (2, 4), "choice": (3, 0), "code": (0, 0)}
"""Wrong answers accepted, and right ones refused. Lower these as the rules improve."""

MATH = {"id": 1, "domain": "math", "response": r"\boxed{7}", "gold": "007"}
CODE = {"id": "c", "domain": "code", "response": "def f(x):\n    return [x]", "func_name": "f"}


@pytest.fixture
def run(tmp_path, capsys):
    def run(rows, *flags):
        path = tmp_path / "rows.jsonl"
        path.write_text(rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows)), encoding="utf-8")
        status = main(["grade", str(path), *flags])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


def assert_labels(run, cases):
    status, verdicts, _ = run(cases, "--seconds", "0.2")
    assert status == 0
    assert [(each["id"], each["correct"]) for each in verdicts] == [(c["id"], c["correct"]) for c in cases]
    return {each["id"]: each["reason"] for each in verdicts}


@pytest.mark.parametrize("domain", ["math", "choice", "code"])
def test_each_kind_of_wording_is_read_as_a_person_would(run, request, domain):
    if domain == "code":
        request.getfixturevalue("sandbox")
    cases = [case for case in BY_KIND if case["domain"] == domain]
    _, verdicts, _ = run(cases)
    missed = [c for c, each in zip(cases, verdicts, strict=True) if c["correct"] != each["correct"]]
    accepted, refused = ([c["id"] for c in missed if c["correct"] is label] for label in (False, True))
    assert len(accepted) <= MOST_MISGRADED[domain][0], accepted
    assert len(refused) <= MOST_MISGRADED[domain][1], refused
    # Every other case must be right, so that a gain on one cannot hide the loss of another.
    assert [c["id"] for c in missed if not c.get("hard")] == []


def test_the_math_and_choice_cases_get_their_labels_in_order(run, monkeypatch):
    monkeypatch.setattr(pool, "CPU_SECONDS", 1.5)
    # One worker, so that the cases after the power tower show that grading goes on.
    cases = [case for case in reversed(CASES) if case["domain"] != "code"]
    assert assert_labels(lambda *words: run(*words, "--workers", "1"), cases)["math-063"] == "time-out"


def test_the_code_cases_get_their_labels_in_order(sandbox, run):
    reasons = assert_labels(run, [case for case in CASES if case["domain"] == "code"])
    assert [reasons[f"code-0{n}"] for n in ("02", "35", "36", "47")] == [
        "wrong",
        "runtime error",
        "time-out",
        "no answer",
    ]


def test_a_row_with_a_function_name_is_call_based(sandbox, run):
    assert run([{**CODE, "tests": [{"input": "3", "output": "[3]"}]}])[1][0]["correct"]


def test_rows_can_come_from_standard_input():
    printed = subprocess.check_output(
        [sys.executable, "-m", "hrbench", "grade", "-"], input=json.dumps(MATH).encode()
    )
    assert json.loads(printed) == {"id": 1, "correct": True, "extracted": "7", "reason": "correct"}


def test_a_file_saved_on_windows_with_loose_keys_and_bare_numbers_is_read(run):
    row = '{"ID": "a", " Domain": "Math", "response": "\u2028The answer is 0.00001", "gold": 0.00001}'
    zero = json.dumps({**MATH, "gold": 0, "response": "0"})
    assert [each["correct"] for each in run(f"\ufeff{row}\r\n\r\n{zero}\r\n")[1]] == [True, True]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({**MATH, "domain": "maths"}, "domain: 'maths' is not valid. Did you mean 'math'?"),
        ({**MATH, "gold": None}, "gold: missing"),
        ({**MATH, "gold": ["1", "2"]}, "gold: holds several values"),
        ({**MATH, "response": None}, "response: must be"),
        ({**MATH, "id": None}, "id: missing"),
        (
            {**MATH, "domain": "choice", "gold": 1, "options": ["0", "1"]},
            "gold: must be a letter from A to B",
        ),
        ({**CODE, "tests": []}, "tests: must be a list of one or more"),
        ({**CODE, "tests": [{"input": "1"}]}, "tests[0]: must have `input` and `output`"),
        ({**CODE, "tests": [{"input": "1 2", "output": "1"}]}, "tests[0]: a call-based test has one JSON"),
        ([MATH], "must be a JSON object"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_graded(run, row, message):
    status, verdicts, error = run([MATH, row])
    assert (status, verdicts) == (2, [])
    assert f"rows.jsonl: line 2: {message}" in error


def test_a_repeated_key_is_refused(run):
    assert "'gold' appears twice" in run(json.dumps(MATH)[:-1] + ', "gold": "8"}')[2]


def test_without_bubblewrap_only_code_is_refused(run, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    rows = [MATH, {**CODE, "tests": [{"input": "3", "output": "[3]"}]}]
    status, verdicts, error = run(rows)
    assert (status, verdicts) == (2, [])
    assert "--no-sandbox" in error
    assert run([MATH])[0] == 0
    assert [each["correct"] for each in run(rows, "--no-sandbox")[1]] == [True, True]
