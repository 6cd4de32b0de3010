from dataclasses import replace

import pytest

from hrbench.errors import InputError
from hrbench.reference.table import read_numbers
from hrbench.results.names import Names
from hrbench.results.study_json import DatasetInfo, MethodInfo
from tests.verify.made_up import describe, run

THINK, DIRECT = run("full_think", 80, 5000), run("no_think", 55, 500)
BOTH = "m,full_think,d,accuracy,80.0\nm,no_think,d,accuracy,55.0\nm,no_think,d,token_reduction,90.0\n"


def verdicts(document):
    return [number["verdict"] for number in document["numbers"]]


def test_a_faithful_run_is_reproduced(verify):
    status, document = verify([THINK, DIRECT], BOTH + "m,full_think,d,tokens,5.2k\n")
    assert (status, set(verdicts(document))) == (0, {"reproduced"})
    assert [number["tolerance"] for number in document["numbers"]] == [2.05, 2.05, 2.05, 570]


@pytest.mark.parametrize(
    ("published", "verdict"),
    [("82.0", "reproduced"), ("82.1", "inconclusive"), ("78.0", "reproduced"), ("77.9", "inconclusive")],
)
def test_a_miss_just_outside_the_tolerance_is_not_reproduced(verify, published, verdict):
    assert verdicts(verify([THINK], f"m,full_think,d,accuracy,{published}\n")[1]) == [verdict]


def test_a_reduction_against_no_tokens_is_missing_and_not_a_number(verify):
    status, document = verify([THINK.assign(tokens=0), DIRECT], "m,no_think,d,token_reduction,90.0\n")
    assert (status, verdicts(document)) == (3, ["missing"])
    assert document["numbers"][0]["notes"] == ["Its baseline is zero, so it has no value."]


def test_a_flipped_grader_fails(verify):
    status, document = verify([THINK.assign(correct=~THINK["correct"]), DIRECT], BOTH)
    assert (status, verdicts(document)) == (1, ["differs", "reproduced", "reproduced"])


def test_swapped_modes_fail(verify):
    status, document = verify([THINK.assign(method="no_think"), DIRECT.assign(method="full_think")], BOTH)
    assert (status, set(verdicts(document))) == (1, {"differs"})


def test_a_dropped_problem_fails(verify):
    status, document = verify([THINK, DIRECT[1:]], BOTH, planned=[THINK, DIRECT])
    assert (status, verdicts(document)) == (3, ["reproduced", "missing", "missing"])
    assert "has 399 problems where 400 are expected" in document["numbers"][1]["notes"][0]


def test_runs_on_different_problems_are_not_compared(verify):
    other = DIRECT.replace({"problem_id": {"p0": "another"}})
    status, document = verify([THINK, run("routing", 70), other], BOTH)
    assert (status, verdicts(document)) == (3, ["reproduced", "missing", "missing"])
    assert "problem sets differ" in document["unusable_runs"][0]["detail"]


@pytest.mark.parametrize("edited", ["65.0", "95.0"])
def test_an_edited_reference_fails_in_either_direction(verify, edited):
    status, document = verify([THINK, DIRECT], BOTH.replace("80.0", edited))
    assert (status, verdicts(document)[0]) == (1, "differs")


def test_results_with_no_rows_fail(verify):
    status, document = verify([], BOTH, planned=[THINK, DIRECT])
    assert (status, set(verdicts(document))) == (3, {"missing"})


def test_a_failed_run_fails_even_if_no_number_needs_it(verify):
    planned = describe([THINK, DIRECT, run("routing", 70)]).runs
    failed = (*planned[:2], replace(planned[2], failure="the server died"))
    status, document = verify(
        [THINK, DIRECT], BOTH, planned=[THINK, DIRECT, run("routing", 70)], changes={"runs": failed}
    )
    assert (status, document["unusable_runs"][0]["kind"]) == (1, "failed")


def test_nothing_to_check_is_not_a_success(verify):
    status, document = verify([THINK], "m,no_think,d,accuracy,55.0\n")
    assert (status, document["numbers"], document["coverage"]["numbers_not_selected"]) == (3, [], 1)


def test_a_miss_that_noise_explains_fails_only_when_strict(verify):
    arguments = [run("full_think", 50, problems=30)], "m,full_think,d,accuracy,63.3\n"
    status, document = verify(*arguments)
    assert (status, verdicts(document)) == (0, ["inconclusive"])
    assert verify(*arguments, flags=["--strict"])[0] == 1


@pytest.mark.parametrize(("problems", "noise"), [(30, 25.3), (198, 9.8), (500, 6.2)])
def test_without_repeats_the_noise_is_the_upper_bound(verify, problems, noise):
    _, document = verify([run("full_think", 50, problems=problems)], "m,full_think,d,accuracy,50.0\n")
    assert document["numbers"][0]["noise"] == pytest.approx(noise, abs=0.06)


def test_a_perfect_score_on_few_problems_still_has_noise(verify):
    _, document = verify([run("full_think", 100, problems=30)], "m,full_think,d,accuracy,90.0\n")
    assert verdicts(document) == ["inconclusive"]


def test_the_noise_of_an_average_is_that_of_its_datasets_over_their_number(verify):
    runs = [run("full_think", 50, dataset="a", problems=30), run("full_think", 50, dataset="b", problems=500)]
    _, document = verify(runs, "m,full_think,average,accuracy,50.0\n")
    assert document["numbers"][0]["noise"] == pytest.approx((25.3**2 + 6.2**2) ** 0.5 / 2, abs=0.06)


def test_an_average_weighs_datasets_equally(verify):
    runs = [run("full_think", 10, dataset="a", problems=30), run("full_think", 90, dataset="b")]
    assert verify(runs, "m,full_think,average,accuracy,50.0\n")[1]["numbers"][0]["observed"] == 50


def test_repeats_narrow_the_noise_and_copies_do_not(verify):
    number = "m,full_think,d,accuracy,75.0\n"
    assert verdicts(verify([THINK.assign(repeat=index) for index in range(3)], number)[1]) == ["inconclusive"]
    assert verdicts(verify([run("full_think", 80, repeat=i) for i in range(3)], number)[1]) == ["differs"]


def test_repeats_of_full_think_give_the_noise_of_the_models_other_runs(verify):
    runs = [*(run("full_think", 80, repeat=index) for index in range(3)), DIRECT]
    (number,) = verify(runs, "m,no_think,d,accuracy,50.0\n")[1]["numbers"]
    assert (number["verdict"], number["noise_from"]) == ("differs", "Full-Think's repeats")


def test_a_miss_that_stands_alone_may_not_survive_the_correction(verify):
    miss = "m,full_think,d,accuracy,73.5\n"
    assert verdicts(verify([THINK, DIRECT], miss)[1]) == ["differs"]
    assert verdicts(verify([THINK, DIRECT], miss + BOTH.partition("\n")[2])[1])[0] == "inconclusive"


def test_a_partial_run_can_differ_but_never_reproduce(verify):
    numbers = "m,full_think,d,accuracy,80.0\nm,no_think,d,accuracy,90.0\n"
    _, document = verify([THINK, DIRECT], numbers, datasets={"d": DatasetInfo("d", "math", 1000)})
    assert verdicts(document) == ["inconclusive", "differs"]


def test_repeats_of_a_subset_leave_the_noise_of_choosing_it(verify):
    """20 problems of a dataset that is 70% solved hold 10 solved or fewer one time in twenty."""
    few = run("full_think", 50, problems=20)
    runs = [few.assign(repeat=index, tokens=few["tokens"] + index) for index in range(3)]
    _, document = verify(
        runs, "m,full_think,d,accuracy,70.0\n", datasets={"d": DatasetInfo("d", "math", 500)}
    )
    assert verdicts(document) == ["inconclusive"]
    assert document["numbers"][0]["noise"] == pytest.approx(20, abs=1)


def test_a_handful_of_problems_shows_nothing(verify):
    datasets = {"d": DatasetInfo("d", "math", 500)}
    _, document = verify(
        [run("full_think", 0, 50, problems=2)], "m,full_think,d,tokens,9k\n", datasets=datasets
    )
    assert (verdicts(document), document["numbers"][0]["noise"]) == (["inconclusive"], None)


@pytest.mark.parametrize(("published", "verdict"), [(2000, "inconclusive"), (9000, "differs")])
def test_a_rerun_that_missed_the_published_runs_loops_does_not_differ(verify, published, verdict):
    runs = [run("full_think", 80, 1000, problems=30, max_tokens=20_000)]
    (number,) = verify(runs, f"m,full_think,d,tokens,{published}\n")[1]["numbers"]
    assert number["verdict"] == verdict
    assert ("rare long replies" in " ".join(number["notes"])) is (verdict == "inconclusive")


def test_a_published_mean_of_many_runs_has_less_noise(verify):
    numbers = "model,method,dataset,metric,value,repeats\n" + "".join(
        f"m,full_think,d,accuracy,50.0,{repeats}\n" for repeats in ("", 64)
    )
    one, many = verify([run("full_think", 50, problems=30)], numbers)[1]["numbers"]
    assert many["noise"] == pytest.approx(one["noise"] * ((1 / 64 + 1) / 2) ** 0.5)


@pytest.mark.parametrize("repeats", ["0", "2.5", "many"])
def test_a_published_values_repeats_are_a_whole_number(tmp_path, repeats):
    (path := tmp_path / "numbers.csv").write_text(
        f"model,method,aime2025,repeats\nm,full_think,50.0,{repeats}\n"
    )
    with pytest.raises(InputError, match=f"line 2: repeats: '{repeats}' is not valid"):
        read_numbers(path, Names())


def test_a_range_is_measured_from_its_nearer_end(verify):
    numbers = "".join(f"m,full_think,d,accuracy,{text}\n" for text in ("40 to 90", "40 to 78", "40 to 60"))
    assert verdicts(verify([THINK], numbers)[1]) == ["reproduced", "reproduced", "differs"]


def test_a_value_about_either_of_two_methods_differs_only_if_it_fits_neither(verify):
    numbers = "m,full_think or no_think,d,accuracy,80.0\nm,full_think or no_think,d,accuracy,20.0\n"
    assert verdicts(verify([THINK, DIRECT], numbers)[1]) == [
        "reproduced",
        "inconclusive",
        "differs",
        "differs",
    ]


def test_a_disputed_value_fails_nothing(verify):
    numbers = "model,method,dataset,metric,value,doubt\nm,full_think,d,accuracy,20.0,Two sources disagree.\n"
    status, document = verify([THINK], numbers)
    assert (status, verdicts(document)) == (0, ["inconclusive"])


def test_a_miss_comes_with_what_might_explain_it(verify):
    cut = THINK.assign(
        cut_off=~THINK["correct"], reason=THINK["correct"].map({True: "correct", False: "cut off"})
    )
    runs = tuple(replace(info, notes=("Prompts are reworded.",)) for info in describe([cut]).runs)
    numbers = (
        'model,method,dataset,metric,value,confidence\nm,full_think,d,accuracy,95.0,"third-party, single"\n'
    )
    changes = {"runs": runs, "methods": {"full_think": MethodInfo("Full-Think", "baseline", "training_free")}}
    notes = " ".join(verify([cut], numbers, changes=changes)[1]["numbers"][0]["notes"])
    shares = "Problems of Full-Think: 20.0% cut off, 20.0% unanswered"
    for expected in ("single second-hand source", shares, "Prompts are reworded."):
        assert expected in notes


def test_shared_generations_do_not_shrink_the_published_sides_noise(verify):
    keys = {"generations": THINK["problem_id"]}
    runs = [THINK.assign(**keys), THINK.assign(method="deer", **keys)]
    (number,) = verify(runs, "m,deer,d,token_reduction,3.0\n")[1]["numbers"]
    assert (number["observed"], number["verdict"]) == (0, "inconclusive")


def test_a_model_with_efforts_is_measured_against_its_highest(verify):
    runs = [run("reasoning_high", 80, 4000), run("routing", 80, 1000)]
    assert verdicts(verify(runs, "m,routing,d,token_reduction,75\n")[1]) == ["reproduced"]


def test_a_study_held_to_claims_only_shows_its_distance_and_passes(verify):
    claim = {"method": "full_think", "metric": "accuracy", "above": "no_think"}
    status, document = verify(
        [THINK, DIRECT], "m,full_think,d,accuracy,20.0\n", [claim], held_to_numbers=False
    )
    assert (status, verdicts(document)) == (0, ["differs"])
