"""What repeats do to means, noise and claims, and what an open verdict says would settle it."""

import re

import numpy as np
import pytest

from hrbench.results.study_json import DatasetInfo
from tests.verify.made_up import run

ACCURACY, TOKENS = "m,full_think,d,accuracy,80.0\n", "m,full_think,d,tokens,1000\n"
BETTER = {"method": "routing", "metric": "accuracy", "above": "no_think"}


def noise(verify, runs, number=ACCURACY):
    return verify(runs, number)[1]["numbers"][0]["noise"]


def test_repeats_with_equal_results_all_count_in_the_mean(verify):
    runs = [run("full_think", 80), run("full_think", 80).assign(repeat=1), run("full_think", 74, repeat=2)]
    assert verify(runs, ACCURACY)[1]["numbers"][0]["observed"] == pytest.approx(78)


def test_repeats_that_agree_on_every_grade_narrow_the_noise_the_most(verify):
    first = run("full_think", 80, problems=500)
    agreeing = first.assign(repeat=1, tokens=first["tokens"] + 1)
    one_changed = agreeing.assign(correct=agreeing["correct"] ^ (agreeing.index == 0))
    widths = [noise(verify, runs) for runs in ([first, agreeing], [first, one_changed], [first])]
    assert widths == sorted(widths)
    assert widths[1] < 1 < 4 < widths[2]


def test_the_token_noise_of_repeats_leaves_out_the_differences_between_problems(verify):
    random, lengths = np.random.default_rng(0), np.linspace(500, 1500, 400)
    runs = [
        run("full_think", 80, repeat=index).assign(tokens=(lengths + random.normal(0, 100, 400)).round())
        for index in range(3)
    ]
    assert noise(verify, runs, TOKENS) == pytest.approx(1.96 * 100 * ((1 + 1 / 3) / 400) ** 0.5, rel=0.1)


@pytest.mark.parametrize("method", ["adaptthink", "mixreasoning", "adr", "pt_sft"])
def test_a_trained_method_does_not_borrow_the_noise_of_full_think(verify, method):
    runs = [*(run("full_think", 80, repeat=index) for index in range(3)), run(method, 80)]
    (number,) = verify(runs, f"m,{method},d,accuracy,80.0\n")[1]["numbers"]
    assert number["noise_from"] == "upper bound"


def gap_on_three_problems(repeats):
    """Routing always solves three of 30 problems that No-Think never does."""
    direct = run("no_think", 50, problems=30)
    routed = direct.assign(method="routing", correct=direct["correct"] | (direct.index >= 27))
    return [
        each.assign(repeat=index, tokens=each["tokens"] + index)
        for each in (direct, routed)
        for index in range(repeats)
    ]


@pytest.mark.parametrize(("flags", "verdict"), [([], "inconclusive"), (["--scope=benchmark"], "holds")])
def test_repeats_sharpen_only_a_claim_about_these_very_problems(verify, flags, verdict):
    (claim,) = verify(gap_on_three_problems(4), claims=[BETTER], flags=flags)[1]["claims"]
    assert (claim["verdict"], claim["scope"]) == (verdict, "benchmark" if flags else "population")


def test_the_advised_repeats_settle_an_open_claim(verify):
    def judged(repeats):
        return verify(gap_on_three_problems(repeats), claims=[BETTER], flags=["--scope=benchmark"])[1]

    more = int(re.search(r"about (\d+) more repeats? of every run", judged(1)["claims"][0]["reason"])[1])
    assert judged(1 + more)["claims"][0]["verdict"] == "holds"


def advised_repeats(verify, runs, claim, **fields):
    reason = verify(runs, claims=[claim], flags=["--scope=benchmark"], **fields)[1]["claims"][0]["reason"]
    return int(re.search(r"about (\d+) more repeats? of every run", reason)[1])


def test_the_advised_repeats_are_of_the_whole_dataset(verify):
    runs, claim = gap_on_three_problems(1), BETTER | {"margin": 5}
    whole = advised_repeats(verify, runs, claim)
    third = advised_repeats(verify, runs, claim, datasets={"d": DatasetInfo("d", "math", 90)})
    assert 1 + third == pytest.approx((1 + whole) / 3, abs=1)


def test_the_advised_repeats_allow_for_a_dataset_that_has_many_already(verify):
    runs, claim = gap_on_three_problems(8), BETTER | {"margin": 8, "dataset": "d"}
    plain = [run("no_think", 10, dataset="e"), run("routing", 90, dataset="e")]
    both = advised_repeats(verify, runs + plain, claim | {"dataset": ["d", "e"]})
    assert both == advised_repeats(verify, runs, claim)


def test_no_repeats_are_advised_where_those_of_one_run_are_copies(verify):
    direct, routed = gap_on_three_problems(1)
    runs = [
        *(direct.assign(repeat=index) for index in range(3)),
        *(routed.assign(repeat=index, tokens=routed["tokens"] + index) for index in range(3)),
    ]
    (claim,) = verify(runs, claims=[BETTER], flags=["--scope=benchmark"])[1]["claims"]
    assert "no number of them" in claim["reason"]


@pytest.mark.parametrize(
    ("runs", "claims", "reason"),
    [
        (gap_on_three_problems(1), [BETTER | {"margin": 10}], "No practical number of repeats or problems"),
        ([run("no_think", 50, problems=6), run("routing", 100, problems=6)], [BETTER], "4 more problems"),
        (
            [run("no_think", 55), run("routing", 80)],
            [BETTER | {"above": 85}, *[BETTER] * 19],
            "would contradict it alone, but not after the correction",
        ),
        (
            [each.assign(repeat=index) for each in gap_on_three_problems(1) for index in range(3)],
            [BETTER],
            "The repeats gave the same replies",
        ),
        (gap_on_three_problems(4), [BETTER], "(--scope benchmark), these results decide it already"),
    ],
)
def test_an_inconclusive_claim_says_why(verify, runs, claims, reason):
    claim = verify(runs, claims=claims)[1]["claims"][0]
    assert claim["verdict"] == "inconclusive"
    assert reason in claim["reason"]
