import pytest

from hrbench.verify.significance import holm_level, wilson


@pytest.mark.parametrize(
    ("p_values", "rejected"),
    [
        ([0.01, 0.04, 0.03, 0.005], [0.01, 0.005]),
        # Bonferroni would keep the last two, and a step-up procedure would reject the pair below.
        ([0.01, 0.02, 0.04], [0.01, 0.02, 0.04]),
        ([0.03, 0.04], []),
        ([], []),
    ],
)
def test_holm_steps_down_until_a_test_fails(p_values, rejected):
    assert [p for p in p_values if p < holm_level(p_values, 0.05)] == rejected


@pytest.mark.parametrize(
    ("right", "problems", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (30, 30, (0.8865, 1))],
)
def test_wilsons_interval_is_scipys(right, problems, interval):
    """The values are those of `scipy.stats.binomtest(right, problems).proportion_ci(method="wilson")`."""
    assert wilson(right / problems, problems) == pytest.approx(interval, abs=5e-5)
