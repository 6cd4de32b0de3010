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


@pytest.mark.parametrize(("name", "least"), [("math_graded", 573), ("mc_graded", 920)])
def test_real_responses_get_their_labels(shared_data, name, least):
    assert sum(label == verdict for label, verdict in compare(shared_data, name)) >= least


def test_hard_pairs_are_matched_without_accepting_wrong_answers(shared_data):
    pairs = compare(shared_data, "math_equivalence")
    assert sum(label == verdict for label, verdict in pairs) >= 288
    assert pairs.count((False, True)) <= 1


def test_with_its_comparison_of_decimals_we_agree_with_livecodebenchs_runner(shared_data, sandbox):
    pairs = compare(shared_data, "code_livecodebench", tolerance=0)
    assert sum(label == verdict for label, verdict in pairs) >= 0.99 * len(pairs)
