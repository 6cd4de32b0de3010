"""What users stored with version 0.2 opens whole, and nothing in it is paid for again."""

import json
import shutil
from pathlib import Path

import pytest

from hrbench import load
from hrbench.cli.main import main
from tests.released.fixture import paid_for

FOLDER = Path(__file__).parent / "project_0.2"
SAMPLED = "results/sampled"
SETTLED = "results/gap/claim-G01.settled"
IMPORTED = "results/imported"
UNKNOWN_SHARES = {"routed_to_think": "", "routed_to_no_think": ""}
CORRECTED = {
    "s1_budget_low": UNKNOWN_SHARES,
    "deer": UNKNOWN_SHARES,
    "agree": {"routed_to_think": "100.0"},
    "speculative_entropy[threshold=0.01]": {"routed_to_think": "100.0"},
    "speculative_entropy[threshold=0.9]": {"routed_to_think": "10.0"},
}
"""Version 0.2 counted an answer as sent to think only if that was the name of its decision."""
SCORES = {
    "full_think": (70, 60.8),
    "no_think": (5, 5.3),
    "budget_low": (20, 20),
    "budget_medium": (10, 36),
    "s1_budget_low": (20, 20),
    "deer": (70, 57.3),
    "rt_sft": (50, 40.6),
    "agree": (60, 71.6),
    "speculative_entropy[threshold=0.01]": (60, 66),
    "speculative_entropy[threshold=0.9]": (0, 10.1),
}
"""The accuracy and the tokens that 0.2 gave each method of the study `sampled`."""


@pytest.fixture
def stored(project):
    shutil.copytree(FOLDER, project.folder, dirs_exist_ok=True)
    yield project
    assert paid_for(project.folder) == paid_for(FOLDER)


@pytest.fixture
def ask(stored, capsys):
    def json_of(*words, status=0):
        found, (out, err) = main([*words, "--json"]), capsys.readouterr()
        assert found == status, out + err
        return json.loads(out)

    return json_of


def alone(project, path):
    """A copy with no study or reference beside it, as a reviewer has it."""
    for name in ("manifests", "reference", "claims"):
        shutil.rmtree(project.folder / name)
    return shutil.move(project.folder / path, project.folder / f"theirs{Path(path).suffix}").name


def assert_reproduced(verdicts):
    assert {(each["method"], each["metric"]): each["observed"] for each in verdicts["numbers"]} == {
        (method, metric): pytest.approx(value)
        for method, values in SCORES.items()
        for metric, value in zip(("accuracy", "tokens"), values, strict=True)
        # `record` writes no numbers for a trained method.
        if method != "rt_sft"
    }
    assert {each["verdict"] for each in verdicts["numbers"]} == {"reproduced"}
    # 0.2 said `holds`. Loops to the cap of 160 in 29% of replies would close the gap of 20 to 60.8 tokens,
    # and ten problems miss them in 3.3% of runs, which is above the level of 2.5%.
    [claim] = verdicts["claims"]
    assert (claim["id"], claim["verdict"]) == ("S01", "inconclusive")
    assert [claim["comparisons"][0][name] for name in ("estimate", "low")] == pytest.approx(
        [-67.1, -100], abs=0.1
    )
    assert verdicts["unusable_runs"] == []


def assert_same_tables(project, results):
    for table in ("problems.csv", "runs.csv"):
        then, now = project.table(FOLDER / results / table), project.table(f"{results}/{table}")
        if table == "runs.csv":
            then = [row | CORRECTED.get(row["method"], {}) for row in then]
        assert [{name: row[name] for name in then[0]} for row in now] == then


@pytest.mark.parametrize("path", [SAMPLED, "sampled.zip"])
def test_its_results_verify_and_are_graded_again_by_themselves(stored, ask, path):
    verdicts = ask("verify", "--results", alone(stored, path), "--regrade")
    assert_reproduced(verdicts)
    regrade = verdicts["regrade"]
    assert (regrade["graded"], regrade["recounted"], regrade["disagreements"]) == (120, 120, [])


@pytest.mark.parametrize("path", [SAMPLED, "sampled.zip"])
def test_its_results_load_with_their_sweep(stored, path):
    results = load(path)
    means = results.runs.groupby("method")[["accuracy", "tokens"]].mean().round(6)
    assert {method: (accuracy, tokens) for method, accuracy, tokens in means.itertuples()} == SCORES
    assert sorted(results.runs.threshold.dropna()) == [0.01, 0.9]
    assert len(results.problems) == 120
    assert_reproduced(results.verify(quiet=True))


@pytest.mark.parametrize("path", [SAMPLED, "sampled.zip"])
def test_its_transcripts_show_each_call_of_an_early_exit(ask, path):
    exits = ask("show", path, "--methods=deer", "--decision=early_exit")["answers"]
    by_id = {each["problem_id"]: each for each in exits}
    assert sorted(by_id) == ["c0", "c1", "c5", "c8", "c9"]
    calls = [(call["purpose"], call["tokens"]) for call in by_id["c5"]["calls"]]
    assert calls == [("solve", 55), ("probe", 3), ("solve", 4)]
    assert (by_id["c5"]["calls"][1]["text"], by_id["c5"]["gold"]) == ("\\boxed{9}", "15")


def test_its_methods_are_compared_and_a_folder_equals_its_pack(ask):
    gaps = {each["method"]: each["accuracy_gap"] for each in ask("compare", SAMPLED)["comparisons"]}
    assert gaps == {
        method: pytest.approx(SCORES[method][0] - 70) for method in SCORES.keys() - {"full_think"}
    }
    both = ask("compare", SAMPLED, "sampled.zip")
    assert [(each["accuracy_gap"], each["token_ratio"]) for each in both["comparisons"]] == [(0, 1)] * 10
    assert both["settings"] == []


def test_an_edit_to_its_results_is_seen(stored, ask):
    table = stored.folder / SAMPLED / "problems.csv"
    table.write_bytes(table.read_bytes().replace(b"deer,chains,0,c7,False", b"deer,chains,0,c7,True"))
    numbers = ask("verify", "--results", SAMPLED, status=3)["numbers"]
    assert {each["method"] for each in numbers if each["verdict"] == "missing"} == {"deer"}


def test_a_rerun_takes_all_from_its_store_and_gives_the_same_tables(stored, ask):
    (model,) = ask("plan", "--study=sampled")["models"]
    assert (model["trainings"], model["runs_left"]) == (0, 0)
    stored.hrbench("run", "--study=sampled")
    assert_same_tables(stored, SAMPLED)
    assert_reproduced(ask("verify", "--study=sampled"))


@pytest.mark.parametrize("path", [SETTLED, "settled.zip"])
def test_its_settled_claim_is_tested_at_the_level_of_its_last_look(stored, ask, path):
    verdicts = ask("verify", "--results", theirs := alone(stored, path))
    assert (verdicts["scope"], verdicts["level"]) == ("benchmark", pytest.approx(0.00892062))
    (claim,) = verdicts["claims"]
    (gain,) = claim["comparisons"]
    assert (claim["id"], claim["verdict"]) == ("G01", "holds")
    assert (gain["low"], gain["high"]) == pytest.approx((9.82967, 63.503663))
    (pair,) = ask("compare", theirs)["comparisons"]
    assert (pair["problems"], pair["won"], pair["lost"]) == (30, 1, 12)
    assert len(ask("show", theirs, "--wrong")["answers"]) == 21
    assert list(load(theirs).runs.problems) == [30, 30]


def test_its_claim_is_settled_again_from_the_store_after_the_same_looks(stored):
    settled = stored.hrbench("settle", "--study=gap", "--claim=G01", "--budget=3x", "--no-doctor", "--json")
    (claim,) = json.loads(settled.stdout)["claims"]
    assert (claim["verdict"], claim["stages"], claim["tokens"]) == ("holds", 3, 1838)
    assert (claim["generated_tokens"], claim["folder"]) == (0, SETTLED)
    assert_same_tables(stored, SETTLED)


def test_its_imported_logs_open_with_their_failures_and_unknown_tokens(stored, ask):
    runs = load(IMPORTED).runs
    assert runs[["method", "problems", "accuracy", "failed"]].to_numpy().tolist() == [
        ["direct", 6, 50, 0],
        ["think", 5, 40, 1],
        ["think", 5, 40, 1],
    ]
    assert list(runs.tokens.isna()) == [True, False, False]
    Path("numbers.csv").write_text("model,method,dataset,metric,value\nadder,direct,sums,accuracy,50.0\n")
    (number,) = ask("verify", "--results", IMPORTED, "--reference=numbers.csv")["numbers"]
    assert (number["observed"], number["verdict"]) == (50, "reproduced")
    wrong = ask("show", IMPORTED, "--methods=direct", "--wrong")["answers"]
    assert [each["reply"] for each in wrong] == ["The answer is 7", "Let me", "The answer is 13"]
    same = ask("compare", IMPORTED, IMPORTED)["comparisons"]
    assert [(each["method"], each["problems"]) for each in same] == [("direct", 6), ("think", 5)]


def test_another_log_is_added_to_its_imports(stored):
    logs = Path(__file__).parents[1] / "results" / "importers" / "logs" / "lm_eval"
    assert main(["import", str(logs), "--model=adder", "--method=whole", "--output", IMPORTED]) == 0
    assert sorted(load(IMPORTED).runs.accuracy) == [0, 40, 40, 50]
