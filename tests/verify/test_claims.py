import json
import re
import subprocess
import sys

import pytest

from hrbench.base.paths import REFERENCE_RESULTS, SCHEMAS
from hrbench.claims.quantities import METRICS
from hrbench.claims.reading import read_claims
from hrbench.errors import InputError
from hrbench.results.study_json import DatasetInfo
from tests.verify.made_up import run

PAPER = REFERENCE_RESULTS / "paper" / "claims.yaml"
RUNS = [
    run("full_think", 80, 5000),
    run("no_think", 55, 500),
    run("routing", 80, 3000),
    run("other", 80, 5000),
]
ACCURACY = {"method": "routing", "metric": "accuracy"}
BETTER, WORSE, LEVEL = (
    ACCURACY | pair for pair in ({"above": "no_think"}, {"below": "no_think"}, {"above": "other"})
)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (BETTER, "holds"),
        (WORSE, "contradicted"),
        (LEVEL, "inconclusive"),
        (BETTER | {"margin": 35}, "contradicted"),
        (ACCURACY | {"at_least": "full_think", "margin": 5}, "holds"),
        (ACCURACY | {"at_least": "full_think", "margin": 0.5}, "inconclusive"),
        (ACCURACY | {"within": "no_think"}, "contradicted"),
        (ACCURACY | {"above": 70, "below": 90}, "holds"),
        ({"method": "routing", "metric": "tokens", "below": "full_think", "margin": 30}, "holds"),
        ({"method": "routing", "metric": "tokens", "below": "full_think", "margin": 50}, "contradicted"),
        ({"method": "other", "metric": "tokens", "within": "full_think"}, "holds"),
        ({"method": "routing", "metric": "token_reduction", "within": 40, "margin": 5}, "holds"),
        ({"all": [BETTER, LEVEL]}, "inconclusive"),
        ({"all": [BETTER, WORSE]}, "contradicted"),
        ({"any": [BETTER, WORSE]}, "holds"),
        ({"any": [LEVEL, WORSE]}, "inconclusive"),
        ({"any": [WORSE, WORSE]}, "contradicted"),
        ({"cases": [BETTER, WORSE]}, "inconclusive"),
        (ACCURACY | {"above": ["routing", "no_think"]}, "holds"),
        (ACCURACY | {"some": {"above": ["other", "no_think"]}}, "holds"),
        (
            {
                "metric": "accuracy",
                "spread": {"method": ["routing", "other"]},
                "below": {"spread": {"method": ["full_think", "no_think"]}},
            },
            "holds",
        ),
        ({"metric": "accuracy", "spread": {"method": ["routing", "other"]}, "above": 15}, "contradicted"),
        (ACCURACY | {"metric": "escalated", "above": 0}, "missing"),
    ],
)
def test_a_claim_gets_the_verdict_that_its_intervals_give(verify, claim, verdict):
    status, document = verify(RUNS, claims=[claim])
    assert document["claims"][0]["verdict"] == verdict
    assert status == {"contradicted": 1, "missing": 3}.get(verdict, 0)


@pytest.mark.parametrize(("others", "verdict"), [(0, "contradicted"), (19, "inconclusive")])
def test_a_claim_that_is_barely_contradicted_alone_is_inconclusive_among_twenty(verify, others, verdict):
    _, document = verify(RUNS, claims=[ACCURACY | {"above": 85}, *[BETTER] * others])
    assert document["claims"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        (
            BETTER,
            r"80\.0, against 55\.0 .* 25\.0 points \(between 2\d\.\d and 29\.\d\).* above 0, and it is\.$",
        ),
        (ACCURACY | {"above": 70}, r": 80\.0% \(between 7\d\.\d and 8\d\.\d\).* above 70%, and it is\.$"),
        ({"any": [WORSE, BETTER]}, r"above 0, and it is\.$"),
    ],
)
def test_the_evidence_gives_both_sides_and_the_difference_that_decided(verify, claim, evidence):
    (line,) = verify(RUNS, claims=[claim])[1]["claims"][0]["evidence"]
    assert re.search(evidence, line)


def test_evidence_across_datasets_names_the_method_on_each(verify):
    runs = [run("routing", 80), run("routing", 40, dataset="e")]
    claim = ACCURACY | {"dataset": "d", "above": {"dataset": "e"}}
    (line,) = verify(runs, claims=[claim])[1]["claims"][0]["evidence"]
    assert line.startswith("The accuracy of routing on d (m): 80.0, against 40.0 for routing on e.")


def test_the_worst_of_several_parts_is_corrected_for_their_number(verify):
    methods = [f"rival_{n}" for n in range(19)]
    runs = [RUNS[2], *(run(method, 99) for method in methods)]
    claim = {"method": ["routing", *methods], "metric": "accuracy", "above": 85}
    parts = verify(runs, claims=[claim])[1]["claims"][0]["parts"]
    assert parts[0] == {"part": "routing", "verdict": "inconclusive"}


def settings_of(datasets=("d",), **methods):
    """A study's settings, in which each method has this strategy and thinking budget."""
    records = {
        id: {"id": id, "code": f"{name} 0f", "parameters": {"mode": {"name": id, "budget": budget}}}
        | {"sampling": {"max_tokens": 10_000}}
        for id, (name, budget) in methods.items()
    }
    return {
        "study": {"seed": 0, "uncharged": []},
        "models": {"m": {"hosted": None}},
        "methods": {"m": records},
        "datasets": {id: {} for id in datasets},
    }


ONE_CALL = ("answer", None)


def test_methods_that_must_agree_on_every_dataset_are_named(verify):
    runs = [run("no_think", 55, dataset=name) for name in ("d", "e")]
    runs += [each.assign(method="routing") for each in runs]
    settings = settings_of("de", no_think=ONE_CALL, routing=ONE_CALL)
    (claim,) = verify(runs, claims=[BETTER], settings=settings)[1]["claims"]
    assert "must have the same generations (no_think, routing)." in claim["notes"][0]


@pytest.mark.parametrize(("method", "size", "noted"), [("routing", 400, False), ("rt_grpo", 500, True)])
def test_verdicts_say_whether_they_are_partial_and_whether_a_training_seed_matters(
    verify, method, size, noted
):
    _, document = verify(
        [run(method, 80)],
        f"m,{method},d,accuracy,50.0\n",
        [{"method": method, "metric": "accuracy", "above": 70}],
        datasets={"d": DatasetInfo("d", "math", size)},
    )
    for each in (*document["claims"], *document["numbers"]):
        assert each["partial"] is noted
        assert any("training seed" in note for note in each["notes"]) is noted


def test_a_claim_that_lacks_results_says_which(verify):
    (claim,) = verify(RUNS[2:], claims=[BETTER], planned=RUNS)[1]["claims"]
    assert (claim["verdict"], claim["notes"]) == ("missing", ["The run m no_think d has no results."])


def test_each_case_is_reported_apart(verify):
    claim = {"separately": {"method": ["no_think", "routing"]}, "metric": "accuracy", "above": 70}
    parts = verify(RUNS, claims=[claim])[1]["claims"][0]["parts"]
    assert parts == [{"part": "no_think", "verdict": "contradicted"}, {"part": "routing", "verdict": "holds"}]


def test_pairing_finds_a_gain_that_separate_intervals_would_miss(verify):
    better = RUNS[1].assign(method="routing", correct=RUNS[1]["correct"] | (RUNS[1].index >= 388))
    shuffled = better.sample(frac=1, random_state=0)
    assert verify([RUNS[1], shuffled], claims=[BETTER])[1]["claims"][0]["verdict"] == "holds"


def test_repeats_of_a_problem_are_not_more_problems(verify):
    few = run("no_think", 50, problems=30)
    better = few.assign(method="routing", correct=few["correct"] | (few.index >= 28))
    runs = [
        each.assign(repeat=index, tokens=each["tokens"] + index)
        for each in (few, better)
        for index in range(9)
    ]
    assert verify(runs, claims=[BETTER])[1]["claims"][0]["verdict"] == "inconclusive"


@pytest.mark.parametrize("keys", [{}, {"generations": RUNS[0]["problem_id"]}])
@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"at_least": "full_think"}, "holds"),
        ({"at_least": "full_think", "margin": 0}, "holds"),
        ({"above": "full_think"}, "contradicted"),
        ({"metric": "tokens", "below": "full_think", "margin": 20}, "contradicted"),
        ({"metric": "token_reduction", "above": 0}, "contradicted"),
    ],
)
def test_two_runs_that_must_agree_are_decided_by_the_margin(verify, keys, claim, verdict):
    runs = [RUNS[0].assign(method=name, **keys) for name in ("full_think", "routing")]
    runs, settings = (
        [*runs, run("full_think", 70, repeat=1)],
        settings_of(full_think=ONE_CALL, routing=ONE_CALL),
    )
    (found,) = verify(runs, claims=[ACCURACY | claim], settings=settings)[1]["claims"]
    assert found["verdict"] == verdict
    assert "same generations" in found["notes"][0]
    assert all("(exactly)" in each["sentence"] for each in found["comparisons"])


@pytest.mark.parametrize("scope", ["population", "benchmark"])
@pytest.mark.parametrize("strategy", [("on_phrases", None), ("answer", 4096), None])
def test_runs_that_agree_by_luck_have_noise_like_any_others(verify, strategy, scope):
    """One draft in twenty that escalates, or one thought that meets its budget, misses 30 problems often."""
    direct = run("no_think", 50, 500, problems=30, generations=[f"k{n}" for n in range(30)])
    claims = [
        {"method": "routing", "metric": "tokens", "at_most": "no_think"},
        {"method": "routing", "metric": "tokens", "above": "no_think"},
        BETTER,
    ]
    settings = strategy and settings_of(no_think=ONE_CALL, routing=strategy)
    runs = [direct, direct.assign(method="routing")]
    document = verify(runs, claims=claims, flags=[f"--scope={scope}"], settings=settings)[1]
    assert [each["verdict"] for each in document["claims"]] == ["inconclusive"] * 3


CHEAPER = {"method": "routing", "metric": "tokens", "below": "full_think"}


@pytest.mark.parametrize(
    ("problems", "cap", "verdict"),
    [(30, 20_000, "inconclusive"), (500, 20_000, "holds"), (30, None, "holds")],
)
def test_half_the_tokens_are_cheaper_only_where_loops_would_have_shown(verify, problems, cap, verdict):
    """Loops in 5.3% of replies would make the two cost the same. One run of 30 problems in five has none."""
    runs = [
        run(*each, problems=problems, max_tokens=cap)
        for each in (("routing", 80, 1000), ("full_think", 80, 2000))
    ]
    document = verify(runs, claims=[CHEAPER])[1]
    assert document["claims"][0]["verdict"] == verdict
    longest = f"the longest reply ({runs[1]['tokens'].max():,.0f} tokens) stands for it"
    assert any(longest in warning for warning in document["warnings"]) is (cap is None)


def test_agreement_on_few_problems_does_not_show_that_accuracy_is_kept(verify):
    runs = [run(name, 100, problems=30) for name in ("full_think", "routing")]
    assert (
        verify(runs, claims=[ACCURACY | {"at_least": "full_think"}])[1]["claims"][0]["verdict"]
        == "inconclusive"
    )


@pytest.mark.parametrize(("problems", "verdict"), [(120, "inconclusive"), (200, "holds")])
def test_perfect_agreement_keeps_accuracy_only_where_a_loss_of_the_margin_would_have_shown(
    verify, problems, verdict
):
    """A method that loses 2% of all problems loses none of 120 in 8.9% of runs, and none of 200 in 1.8%."""
    runs = [run(name, 100, problems=problems) for name in ("full_think", "routing")]
    assert verify(runs, claims=[ACCURACY | {"at_least": "full_think"}])[1]["claims"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("right", "relation", "verdict"),
    [
        (30, {"above": 95}, "inconclusive"),
        (30, {"above": 85}, "holds"),
        (29, {"above": 85}, "inconclusive"),
        (0, {"above": 6}, "inconclusive"),
        (0, {"above": 15}, "contradicted"),
    ],
)
def test_a_share_near_its_limit_gets_the_verdict_of_the_binomial_test(verify, right, relation, verdict):
    runs = [run("routing", right / 0.3, problems=30)]
    assert verify(runs, claims=[ACCURACY | relation])[1]["claims"][0]["verdict"] == verdict


def test_an_undecidable_claim_reports_its_share_and_never_fails(verify):
    runs = [run("full_think", 0), run("no_think", 0), run("routing", 25)]
    share = {"undecidable": "Why.", "reports": [{"method": "routing", "metric": "solved_beyond_modes"}]}
    status, document = verify(runs, claims=[share, BETTER], flags=["--strict"])
    assert (status, document["claims"][0]["evidence"][0][-4:]) == (0, "25.0")


def test_the_papers_claims_are_all_there_and_name_the_runs_that_they_need():
    claims = {claim.id: claim for claim in read_claims(PAPER)}
    assert list(claims) == [f"C{number:02}" for number in range(1, 37)]
    assert claims["C01"].needs(["a"]) == {
        ("qwen3.5-9b", "prompt_tuning", "a"),
        ("qwen3.5-9b", "full_think", "a"),
    }
    assert {method for model, method, _ in claims["C13"].needs(["a"]) if model == "gpt-oss-20b"} == {
        "routing",
        "reasoning_high",
    }
    assert {method for _, method, _ in claims["C06"].needs(["a"])} > {
        "speculative_entropy",
        "speculative_trigger",
    }


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (ACCURACY | {"abov": "x"}, "Did you mean 'above'"),
        (BETTER | {"metric": "acuracy"}, "Did you mean 'accuracy'"),
        (ACCURACY, "needs one of above"),
        ({"metric": "accuracy", "above": 1}, "has no method"),
        (ACCURACY | {"above": "routing"}, "only with itself"),
        ({"all": [BETTER], "any": [BETTER]}, "Use one of all, any and cases"),
        (BETTER | {"metric": "training_gain"}, "trained methods only"),
    ],
)
def test_a_malformed_claim_is_refused_with_the_remedy(tmp_path, claim, message):
    (path := tmp_path / "claims.yaml").write_text(
        json.dumps({"model": "m", "claims": [{"id": "A", "statement": "s"} | claim]})
    )
    with pytest.raises(InputError, match=message):
        read_claims(path)


def test_the_schema_knows_every_metric():
    assert json.loads((SCHEMAS / "claims.schema.json").read_text())["$defs"]["metric"]["enum"] == list(
        METRICS
    )


def test_reading_claims_imports_no_numerical_library():
    code = (
        "import sys, hrbench.claims.reading; sys.exit(bool({'numpy', 'pandas', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_interval_has_only_values_that_its_metric_can_have(verify):
    document = verify([run("routing", 100, problems=30)], claims=[ACCURACY | {"above": 95}])[1]
    (comparison,) = document["claims"][0]["comparisons"]
    assert comparison["low"] < 95 and comparison["high"] == 100
