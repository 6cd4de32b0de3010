"""The selection rules and the rewards, on worked examples."""

import pytest

from hrbench.api import Outcome, efficiency_reward
from hrbench.stages.train.examples import Rollout, choose, reject
from hrbench.stages.train.tasks.adaptthink import adaptthink_advantage
from hrbench.stages.train.tasks.concise import split_conclusion
from hrbench.stages.train.tasks.units import mode_term, units_reward

SHORT_WRONG = Rollout("a", False, 5)
SHORT = Rollout("b", True, 10)
MIDDLE = Rollout("c", True, 20)
LONG = Rollout("d", True, 90)
LONG_WRONG = Rollout("e", False, 99)


def test_the_correct_rollout_with_the_fewest_tokens_is_chosen():
    assert choose([LONG, SHORT_WRONG, SHORT, MIDDLE]) is SHORT
    assert choose([SHORT_WRONG, LONG_WRONG]) is None
    assert choose([Rollout("f", True, 1, cut_off=True), LONG]) is LONG


@pytest.mark.parametrize(
    ("others", "rejected"),
    [
        ([LONG, SHORT_WRONG, LONG_WRONG], SHORT_WRONG),
        ([MIDDLE, LONG], LONG),
        ([Rollout("g", True, 10)], None),
        ([Rollout("b", False, 50), MIDDLE], MIDDLE),
        ([Rollout("b", True, 50)], None),
    ],
    ids=["first wrong", "longest correct", "not longer", "same target but wrong", "same target but longer"],
)
def test_it_is_set_against_a_wrong_one_or_a_longer_one(others, rejected):
    assert reject([SHORT, *others], SHORT) is rejected


@pytest.mark.parametrize(
    ("correct", "tokens", "reward"), [(True, 250, 1.375), (True, 1000, 1), (True, 3000, 1), (False, 1, 0)]
)
def test_saving_tokens_pays_only_with_a_correct_answer(correct, tokens, reward):
    assert efficiency_reward(Outcome(correct, tokens, 1000, "think", None)) == reward


def test_adaptthinks_advantage_is_against_the_reference_model():
    cases = [(True, True), (True, False), (False, True), (False, False)]
    assert [adaptthink_advantage(*case, 0.75, 0.05) for case in cases] == pytest.approx(
        [0.30, 0.25, -0.70, -0.75]
    )


@pytest.mark.parametrize("beta", [0, 0.7])
def test_adrs_mode_term_follows_the_groups_pass_rate(beta):
    expected = beta + 0.65 * (1 - beta)
    assert mode_term(0.75, 0.8, 0.2, beta) == pytest.approx(expected)
    reasoning = f"<easy>{'x' * 16}</easy>\n<hard>Wait</hard>"
    assert units_reward(reasoning, True, 0.75, beta, len) == pytest.approx(expected)
    assert units_reward(reasoning, False, 0.75, beta, len) == 0


@pytest.mark.parametrize(
    "reasoning",
    [
        "",
        "x",
        "<easy>x</easy> y",
        "<easy>x</hard>",
        "<easy><hard>Wait</hard></easy>",
        "<easy>However, x</easy>",
        "<hard>x</hard>",
    ],
)
def test_adr_pays_nothing_for_a_broken_format_or_a_mislabelled_unit(reasoning):
    assert units_reward(reasoning, True, 1, 0.7, len) == 0


def test_a_concise_solution_concludes_from_the_paragraph_of_its_box():
    assert split_conclusion("a\n\nb\n\nSo\n$$\\boxed{4}$$\n\nDone.", "\n\n") == (
        "a\n\nb",
        "So\n$$\\boxed{4}$$\n\nDone.",
    )
    assert split_conclusion("\\boxed{4}", "\n\n") == ("", "\\boxed{4}")
