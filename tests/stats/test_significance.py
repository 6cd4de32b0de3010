"""Held against statsmodels, which takes too long to import for every command to use it."""

from dataclasses import replace

import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from hrbench.stats.estimate import Estimate
from hrbench.stats.significance import holm_level, wilson


@pytest.mark.parametrize("p_values", [[0.2, 0.001, 0.02, 0.012], [0.03, 0.02, 0], [0.03, 0.03, 0.009], [1]])
def test_holms_level_rejects_what_holms_procedure_does(p_values):
    level = holm_level(p_values, 0.05)
    assert [p < level for p in p_values] == list(multipletests(p_values, 0.05, method="holm")[0])


@pytest.mark.parametrize(("right", "problems"), [(0, 30), (1, 30), (30, 30), (238, 500)])
def test_wilsons_interval(right, problems):
    assert wilson(right / problems, problems) == pytest.approx(
        proportion_confint(right, problems, 0.05, "wilson")
    )


@pytest.mark.parametrize("level", [0.025, 0.001])
@pytest.mark.parametrize("count", [0, 1, 5, 50])
def test_the_bound_on_a_count_of_loops_is_poissons_exact_one(count, level):
    estimate = Estimate(count, count**0.5, 1e9, rise=1, third_moment=count)
    bound = estimate.high(level)
    assert bound == pytest.approx(stats.gamma.isf(level, count + 1), rel=0.03)
    assert (-replace(estimate, value=count - bound)).p_above_zero() == pytest.approx(level)


def test_an_estimate_without_noise_has_no_width():
    assert Estimate(0, 0, 1).low(0.001) == Estimate(0, 0, 1).high(0.001) == 0
