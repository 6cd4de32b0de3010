"""Held against statsmodels, which takes too long to import for every command to use it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from hrbench.verify.significance import holm_level, wilson


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.sampled_from([0, 0.001, 0.009, 0.012, 0.02, 0.03, 0.2, 1]), min_size=1, max_size=8))
def test_holms_level_rejects_what_holms_procedure_does(p_values):
    level = holm_level(p_values, 0.05)
    assert [p < level for p in p_values] == list(multipletests(p_values, 0.05, method="holm")[0])


@pytest.mark.parametrize(("right", "problems"), [(0, 30), (1, 30), (30, 30), (238, 500)])
def test_wilsons_interval(right, problems):
    assert wilson(right / problems, problems) == pytest.approx(
        proportion_confint(right, problems, 0.05, "wilson")
    )
