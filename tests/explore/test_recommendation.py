"""Which method is recommended, on results whose true accuracies are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from benchmarks.recommendation_rates import ALL_BAD, ONE_GOOD, simulated
from hrbench.claims.quantities import Cell
from hrbench.errors import InputError
from hrbench.explore.recommendation import recommend
from hrbench.results.caveats import Unusable
from hrbench.results.opening import open_results
from hrbench.results.stopping import Look, Stopping
from hrbench.stats.non_inferiority import NonInferiority
from tests.verify.made_up import hrbench_json, results_folder


def answers(method, grades, tokens=100, repeat=0):
    names = {"model": "m", "method": method, "dataset": "d", "repeat": repeat}
    return pd.DataFrame(names | {"problem_id": range(len(grades)), "correct": grades, "tokens": tokens})


def grades(size, won=0, lost=0):
    """Those of a run that wins and loses so many problems against `grades(size)`, which scores 80%."""
    right = np.arange(size) < 0.8 * size
    right[:lost], right[size - won :] = False, True
    return right


def against_full_think(size, *runs):
    return open_results(pd.concat([answers("full_think", grades(size), 1000), *runs], ignore_index=True))


def chosen(size, *runs, **options):
    (found,) = recommend(against_full_think(size, *runs), **options)
    return found


def test_the_cheapest_that_is_shown_is_recommended_and_the_margin_moves_it(tmp_path, capsys):
    runs = [("full_think", 0, 1000), ("no_think", 50, 10), ("routing", 4, 400), ("tale", 0, 700)]
    folder = results_folder(
        tmp_path, [answers(name, grades(1000, 0, lost), tokens) for name, lost, tokens in runs]
    )
    for within, method in ((0, "full_think"), (0.7, "tale"), (2, "routing"), (8, "no_think")):
        (found,) = hrbench_json(capsys, "compare", folder, f"--within={within}")[1]["recommended"]
        assert (found["model"], found["dataset"], found["method"]) == ("m", "d", method)
    assert recommend(open_results(folder))[0].sentence == (
        "m on d: use routing, which on 1,000 questions scores 79.6% against 80.0% for full_think, at 0.40 "
        "times its tokens. It is shown to be within 2 points of the best baseline, allowing for the 3 "
        "methods tried."
    )


@pytest.mark.parametrize("within", [-1, 100, float("nan"), "2"])
def test_a_margin_is_a_number_of_points(within):
    with pytest.raises(InputError, match="within"):
        chosen(10, answers("mine", grades(10)), within=within)


def test_agreeing_on_few_questions_proves_little_however_often_they_are_repeated():
    """A method that loses 2% of all questions loses none of 148 one time in twenty."""
    repeats = [answers("mine", grades(30), 100 + repeat, repeat) for repeat in range(16)]
    found = chosen(30, *repeats)
    assert (found.method, found.nearest) == ("full_think", "mine")
    assert 149 <= 30 + found.more_questions <= 165
    assert f"If that gap holds, about {found.more_questions} more questions would show it." in found.sentence
    assert chosen(160, answers("mine", grades(160))).method == "mine"


def test_no_number_of_questions_helps_a_method_that_is_beyond_the_margin():
    found = chosen(100, answers("mine", grades(100, 1, 3)), answers("worse", grades(100, 0, 20)))
    assert (found.method, found.nearest, found.more_questions) == ("full_think", "mine", None)
    assert "no number of further questions" in found.sentence and "may still be luck" in found.sentence
    assert chosen(100, answers("worse", grades(100, 0, 20))).sentence.endswith("worse by more than that.")


def test_a_gap_beyond_the_margin_that_may_be_luck_gets_the_questions_that_would_rule_it_out():
    """A normal test of this gap, which is 3 points beyond with a spread of 38, needs about 1,000 in all."""
    found = chosen(100, answers("mine", grades(100, 5, 10)))
    assert 800 <= found.more_questions <= 1100
    assert found.sentence.endswith(f"about {found.more_questions:,} more questions would rule it out.")


@pytest.mark.parametrize("best", ["no_think", "budget_high"])
def test_a_sweep_does_not_keep_a_clearly_better_baseline_from_being_recommended(best):
    sweep = [answers(f"other{n}", grades(100, 0, 25), 500) for n in range(18)]
    assert chosen(100, answers(best, grades(100, 15, 5), 50), *sweep).method == best
    found = chosen(100, answers(best, grades(100, 8, 4), 50), *sweep)
    assert (found.method, found.nearest) == ("full_think", best) and 130 < found.more_questions < 190
    assert f"The lead of {best} may be luck." in found.sentence


def test_runs_with_no_right_answer_are_not_recommended_in_silence():
    runs = [answers("full_think", [False] * 400, 1000), answers("mine", [False] * 400)]
    assert "No answer is right" in recommend(open_results(pd.concat(runs, ignore_index=True)))[0].sentence


@pytest.mark.parametrize(("lost", "said"), [(8, False), (60, True)])
def test_a_cap_that_may_have_cost_a_baseline_more_than_the_margin_is_named(lost, said):
    cut_off = (np.arange(400) >= 400 - lost) | (np.arange(400) < 40)  # The first 40 are still right.
    runs = [answers("full_think", grades(400), 1000).assign(cut_off=cut_off), answers("mine", grades(400))]
    (found,) = recommend(open_results(pd.concat(runs, ignore_index=True)))
    assert found.method == "mine" and ("cut off" in found.sentence) is said
    assert ("15.0% of the answers of full_think were cut off and wrong" in found.sentence) is said


def test_the_advised_questions_decide_four_times_in_five():
    more = chosen(200, answers("mine", grades(200, 9, 10))).more_questions
    so_far = np.repeat([1, -1, 0], [9, 10, 181])
    random = np.random.default_rng(0)
    tests = [NonInferiority.of(np.append(so_far, random.choice(so_far, more)), 0.02) for _ in range(500)]
    assert 0.75 < np.mean([test.z() > special.ndtri(0.95) for test in tests]) < 0.87


def test_the_lead_of_the_best_of_several_is_not_expected_to_last():
    lucky = answers("lucky", grades(100, 8, 6))
    alone, picked = chosen(100, lucky), chosen(100, lucky, answers("other", grades(100, 0, 50)))
    assert picked.more_questions > 4 * alone.more_questions
    assert "If it is just as accurate" in picked.sentence


def test_methods_that_are_not_selected_still_count_as_tried():
    mine = answers("mine", grades(200))
    sweep = [answers(f"other{n}", grades(200, 0, 50)) for n in range(19)]
    assert chosen(200, mine).method == "mine"
    assert chosen(200, mine, *sweep, methods="mine").method == "full_think"
    assert chosen(200, mine, sweep[0], methods="other0").nearest == "other0"
    assert chosen(200, mine, limit=20).method == "full_think"


def test_a_method_is_held_to_the_best_baseline_and_luck_does_not_displace_the_default():
    mine = answers("mine", grades(1000), 5)
    found = chosen(1000, answers("no_think", grades(1000, 100), 50), mine)
    assert (found.method, found.baseline, found.shown) == ("no_think", "no_think", True)
    assert (
        chosen(1000, answers("no_think", grades(1000, 0, 100), 50), baseline="no_think").method
        == "full_think"
    )
    found = chosen(100, answers("no_think", grades(100, 11, 10), 50))
    assert (found.method, found.shown, found.nearest) == ("full_think", False, "no_think")
    assert "the default baseline" in found.sentence


def test_an_unpaired_or_stale_run_is_left_out_and_named():
    results = against_full_think(400, answers("short", grades(400)[:300]), answers("old", grades(400)))
    (found,) = recommend(replace(results, unusable={Cell("m", "old", "d"): Unusable("stale", "")}))
    assert found.method == "full_think" and "left out: old (stale), short (incomplete)." in found.sentence
    (found,) = recommend(replace(results, unusable={Cell("m", "full_think", "d"): Unusable("edited", "")}))
    assert found.method is None and "full_think (edited)" in found.sentence


@pytest.mark.parametrize(
    ("failing", "method", "said"),
    [
        (["mine"], "full_think", "8 failed answers as wrong"),
        (["mine", "full_think"], "mine", "8 questions that failed in every run"),
    ],
)
def test_failed_answers_count_against_a_method(failing, method, said):
    results, ids = against_full_think(400, answers("mine", grades(400))), tuple(map(str, range(8)))
    rows = results.problems
    runs = [replace(run, failed_problems=ids * (run.method in failing)) for run in results.description.runs]
    rows = rows[~(rows["method"].isin(failing) & rows["problem_id"].isin(ids))]
    (found,) = recommend(replace(results, problems=rows, description=replace(results.description, runs=runs)))
    assert found.method == method and said in found.sentence


def test_settled_results_are_held_to_the_level_of_their_last_look():
    results = against_full_think(200, answers("mine", grades(200)))
    stopping = Stopping("C1", "population", "3x", [Look({}, level=0.005)])
    settled = replace(results, description=replace(results.description, stopping=stopping))
    assert [recommend(each)[0].method for each in (results, settled)] == ["mine", "full_think"]


def test_the_cheaper_of_two_baselines_that_agree_needs_no_more_questions_than_one_method():
    assert chosen(160, answers("no_think", grades(160))).method == "no_think"


def test_a_model_with_efforts_is_held_to_the_best_of_them():
    efforts = [("high", 0, 0, 1000), ("medium", 40, 0, 400), ("low", 0, 40, 100)]
    runs = [
        answers(f"reasoning_{name}", grades(400, won, lost), tokens) for name, won, lost, tokens in efforts
    ]
    (found,) = recommend(open_results(pd.concat([*runs, answers("mine", grades(400), 5)], ignore_index=True)))
    assert (found.method, found.baseline) == ("reasoning_medium", "reasoning_medium")


def test_unknown_tokens_are_not_taken_for_none():
    found = chosen(400, answers("mine", grades(400), np.nan))
    assert found.method == "full_think" and "The tokens of mine are not known." in found.sentence


def exact_chance_of_being_shown(size, wins, losses, level):
    outcomes = stats.multinomial(size, [wins, losses, 1 - wins - losses])
    counts = np.array([(won, lost, size - won - lost) for won in range(size) for lost in range(size - won)])
    likely = counts[(outcomes.pmf(counts) > 1e-7) & (counts[:, 1] < counts[:, 0] + 0.02 * size)]
    tests = [NonInferiority.of(np.repeat([1, -1, 0], each), 0.02) for each in likely]
    return outcomes.pmf(likely) @ [test.z() > -special.ndtri(level) for test in tests]


@pytest.mark.parametrize(("size", "wins"), [(30, 0.25), (170, 0), (330, 0.01), (330, 0.1)])
@pytest.mark.parametrize("level", [0.05, 0.0025])
def test_at_the_margin_the_exact_error_rate_is_within_the_level(size, wins, level):
    assert exact_chance_of_being_shown(size, wins, wins + 0.02, level) <= level


def test_the_exact_power_is_near_that_of_a_normal_test_that_knows_the_variance():
    ideal = special.ndtr(0.02 * (500 / 0.06) ** 0.5 - special.ndtri(0.95))
    assert exact_chance_of_being_shown(500, 0.03, 0.03, 0.05) > 0.85 * ideal


@pytest.mark.parametrize(
    ("size", "flips", "repeats"),
    [
        (100, 0.05, 1),
        pytest.param(30, 0.1, 4, marks=pytest.mark.slow),
        pytest.param(400, 0, 1, marks=pytest.mark.slow),
    ],
)
def test_of_twenty_methods_beyond_the_margin_one_is_recommended_at_most_one_time_in_twenty(
    size, flips, repeats
):
    assert (simulated(size, flips, ALL_BAD, 200, repeats) != "full_think").mean() <= 0.05


def test_among_twenty_a_method_that_loses_nothing_is_found():
    assert (simulated(2000, 0.01, ONE_GOOD, 10) == "method0").mean() >= 0.9
