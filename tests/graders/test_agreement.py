"""The graders against other people's labels, held to what a plain grader scores or better."""

import asyncio

import pytest

from benchmarks.grader_agreement import SETS, grade_cases
from hrbench.graders.spec import GradingSpec

pytestmark = pytest.mark.slow


def compare(data, name, **settings):
    cases = list(SETS[name](data))
    grades = asyncio.run(grade_cases(cases, GradingSpec(**settings), workers=2))
    return [(case["correct"], grade.correct) for case, grade in zip(cases, grades, strict=True)]


@pytest.mark.parametrize(
    ("name", "least_agreeing", "most_accepted"),
    [("math_graded", 573, 3), ("math_equivalence", 288, 1), ("mc_graded", 924, 5)],
)
def test_labels_are_matched_without_accepting_wrong_answers(shared_data, name, least_agreeing, most_accepted):
    pairs = compare(shared_data, name)
    assert sum(label == verdict for label, verdict in pairs) >= least_agreeing
    assert pairs.count((False, True)) <= most_accepted


def test_with_its_comparison_of_decimals_we_agree_with_livecodebenchs_runner(shared_data, sandbox):
    pairs = compare(shared_data, "code_livecodebench", tolerance=0)
    assert sum(label == verdict for label, verdict in pairs) >= 0.99 * len(pairs)
    assert (False, True) not in pairs
