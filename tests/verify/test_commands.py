import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from hrbench.base.files import write_json
from hrbench.base.paths import PLAN_FILE, REFERENCE_RESULTS
from hrbench.cli.main import main
from hrbench.results.study_json import read_description, write_description
from hrbench.stages.tables.describe_plan import describe
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection
from tests.verify.made_up import HEADER, hrbench_json, results_folder, run, write


@pytest.fixture
def two_tables(tmp_path, capsys):
    def two_tables(runs, reference):
        pd.concat(runs).drop(columns="repeat").to_csv(tmp_path / "results.csv", index=False)
        if isinstance(reference, str):
            (tmp_path / "reference.csv").write_text(reference)
            reference = tmp_path / "reference.csv"
        return hrbench_json(capsys, "verify", "--results", tmp_path / "results.csv", "--reference", reference)

    return two_tables


@pytest.fixture
def study(tmp_path):
    """The flags of a study of two methods that has been run whole, with a reference folder of its own."""
    (tmp_path / "reference").mkdir()
    (tmp_path / "own.yaml").write_text(
        "kind: study\ndescription: Two modes.\nengine: {kind: transformers}\ndatasets: [math500]\n"
        f"reference: {tmp_path / 'reference'}\n"
        "runs: {both: {models: [smollm3-3b], methods: [full_think, no_think]}}\n"
    )
    plan = make_plan(Selection(str(tmp_path / "own.yaml"), output=tmp_path / "results"))
    place = {"model": "smollm3-3b", "dataset": "math500", "problems": 500}
    runs = [run("full_think", 80, 5000, **place), run("no_think", 0.6, 500, **place)]
    write(plan.folder, describe(plan), pd.concat(runs, ignore_index=True))
    return plan.selection.arguments()


def test_any_two_tables_verify_under_the_papers_names(two_tables):
    runs = [run("prompt_tuning", 80, model="qwen3.5-9b", dataset="math500")]
    status, document = two_tables(runs, "Method,MATH500\nPT-TF,80.5%\n")
    assert status == 0
    assert (
        document["numbers"][0].items()
        >= {"method": "prompt_tuning", "published": 80.5, "observed": 80}.items()
    )


def test_a_lone_table_gets_its_own_spellings_back(two_tables):
    runs = [
        run(name, 80, cost, dataset="gpqa_diamond", problems=198)
        for name, cost in (("Full-Think", 900), ("RT", 450))
    ]
    (number,) = two_tables(runs, HEADER + "m,routing,GPQA,Red,50\n")[1]["numbers"]
    assert (number["method"], number["dataset"], number["verdict"]) == ("RT", "gpqa_diamond", "reproduced")


def test_a_lone_table_that_drops_a_problem_or_a_run_is_missing(two_tables):
    numbers = HEADER + "m,no_think,d,accuracy,50\nm,routng,d,accuracy,50\n"
    status, document = two_tables([run("full_think", 80), run("no_think", 50)[1:]], numbers)
    assert (status, [number["verdict"] for number in document["numbers"]]) == (3, ["missing", "missing"])
    assert "Did you mean 'routing'?" in document["numbers"][1]["notes"][0]


def test_the_papers_average_is_never_taken_over_fewer_datasets(two_tables):
    runs = [run("full_think", 41, model="qwen3.5-9b", dataset="math500", problems=500)]
    status, document = two_tables(runs, REFERENCE_RESULTS / "paper" / "numbers.csv")
    assert (status, document["numbers"][0]["verdict"]) == (3, "missing")


def test_more_problems_than_the_reference_had_are_another_dataset(two_tables, tmp_path):
    (reference := tmp_path / "reference").mkdir()
    (reference / "numbers.csv").write_text(HEADER + "m,full_think,gpqa,accuracy,50\n")
    (reference / "datasets.csv").write_text("dataset,problems\ngpqa,198\n")
    status, document = two_tables([run("full_think", 50, dataset="gpqa", problems=448)], reference)
    assert (status, document["numbers"][0]["verdict"]) == (3, "missing")
    assert "448 problems where 198 are expected" in document["numbers"][0]["notes"][0]


def test_a_table_from_elsewhere_needs_none_of_our_repeats_and_has_none_of_our_departures(tmp_path, capsys):
    table = run("full_think", 54.5, model="Qwen3.5-9B", dataset="GPQA", problems=198, repeat=1)
    table.to_csv(path := tmp_path / "theirs.csv", index=False)
    (tmp_path / "low.csv").write_text(HEADER + "qwen3.5-9b,full_think,gpqa,accuracy,10\n")
    words = ["verify", "--results", path, "--models=qwen3.5-9b", "--methods=full_think", "--datasets=gpqa"]
    status, document = hrbench_json(capsys, *words, "--reference=paper", "--reference", tmp_path / "low.csv")
    assert (status, document["unusable_runs"]) == (1, [])
    assert [(each["verdict"], each["notes"]) for each in document["numbers"]] == [
        ("reproduced", []),
        ("differs", []),
    ]


def test_an_empty_results_folder_fails(tmp_path, capsys):
    assert main(["verify", "--results", str(tmp_path)]) == 3
    assert "holds no results" in capsys.readouterr().err
    status, document = hrbench_json(capsys, "verify", "--output", tmp_path)
    assert (status, {each["verdict"] for each in document["numbers"] + document["claims"]}) == (
        3,
        {"missing"},
    )
    assert document["coverage"]["numbers_not_selected"] == document["coverage"]["claims_not_selected"] == 0


def test_recorded_numbers_verify_and_a_selection_uses_the_whole_studys_results(study, capsys):
    assert main(["record", *study]) == 0
    status, document = hrbench_json(capsys, "verify", *study, "--methods", "no_think", "--limit", "20")
    assert status == 0
    assert [(each["printed"], each["verdict"]) for each in document["numbers"]] == [
        ("0.6%", "reproduced"),
        ("500.0", "reproduced"),
    ]


def test_a_selector_on_the_results_of_another_study_asks_for_that_study(study, tmp_path, capsys):
    assert main(["verify", "--results", str(tmp_path / "results/own"), "--models", "smollm3-3b"]) == 2
    assert "These are results of the study own" in capsys.readouterr().err


def test_a_run_that_the_study_has_gained_since_is_missing(study, tmp_path, capsys):
    assert main(["record", *study]) == 0
    manifest = tmp_path / "own.yaml"
    manifest.write_text(manifest.read_text().replace("no_think]", "no_think, routing]"))
    status, document = hrbench_json(capsys, "verify", *study)
    assert (status, [each["method"] for each in document["unusable_runs"]]) == (3, ["routing"])
    assert main(["record", *study]) == 2


def test_a_reference_that_the_study_has_gained_since_is_used(study, tmp_path, capsys):
    folder = tmp_path / "results" / "own"
    write_description(folder, replace(read_description(folder), reference=None))
    assert main(["record", *study]) == 0
    status, document = hrbench_json(capsys, "verify", *study)
    assert (status, len(document["numbers"])) == (0, 4)


def test_an_override_is_not_verified_from_the_studys_own_results(study, capsys):
    main(["record", *study])
    assert hrbench_json(capsys, "verify", *study, "--set", "sampling.max_tokens=64")[0] == 3


def test_recording_never_replaces_published_numbers(study, tmp_path):
    (numbers := tmp_path / "reference" / "numbers.csv").write_text(text := HEADER + "m,a,d,accuracy,50\n")
    assert (main(["record", *study]), numbers.read_text()) == (2, text)


@pytest.mark.parametrize(
    ("numbers", "planned", "status", "headline"),
    [
        ("", [], 0, "Nothing was verified"),
        ("m,full_think,d,accuracy,20\n", [], 1, "1 number differs"),
        ("", [run("no_think", 50)], 3, "1 run is absent"),
    ],
)
def test_the_workflow_concludes_from_the_verdicts_of_its_report(
    tmp_path, capsys, numbers, planned, status, headline
):
    runs = [run("full_think", 80)]
    folder = results_folder(tmp_path, runs, numbers, planned=runs + planned)
    assert main(["report", str(folder)]) == 0
    (folder / "problems.csv").unlink()
    assert main(["conclude", str(folder)]) == status
    shown = capsys.readouterr().out
    assert headline in shown and "80.0% at 1,000" in shown


def test_the_workflow_concludes_where_a_problems_id_is_its_long_text(tmp_path):
    answers = run("full_think", 80, problems=10).assign(tokens=7)
    answers.loc[0, "problem_id"] = "word " * 30_000
    folder = results_folder(tmp_path, [answers])
    assert main(["report", str(folder)]) == 0
    write_json(folder / PLAN_FILE, {})
    # In a process of its own, as under Snakemake, where nothing has raised the csv module's limit.
    words = [sys.executable, "-m", "hrbench", "conclude", folder]
    assert "Tokens: 70 charged to the runs" in subprocess.check_output(words, text=True)


def test_a_users_text_stays_text_in_the_terminal_and_in_markdown(tmp_path, capsys):
    claim = {"statement": "[red]a[/] | <b>\x1b[2J", "method": "full_think", "metric": "accuracy", "above": 50}
    words = ["verify", "--results", str(results_folder(tmp_path, [run("full_think", 80)], claims=[claim]))]
    main(words)
    shown = capsys.readouterr().out
    assert "[red]a[/]" in shown and "\x1b" not in shown and "Coverage" in shown
    main([*words, "--markdown"])
    assert r"\[red\]a\[/\] \| \<b\>" in capsys.readouterr().out


def test_no_command_waits_for_a_library_that_it_does_not_need():
    code = """
import sys
import hrbench.cli.conclude
assert not {"numpy", "pandas", "jsonschema"} & set(sys.modules)
import hrbench.cli.audit
assert not {"scipy", "pandera"} & set(sys.modules)
import hrbench.cli.verify, hrbench.cli.import_, hrbench.cli.record, hrbench.cli.stage
import hrbench.stages.tables.stage
assert "scipy.stats" not in sys.modules
import hrbench.cli.report
assert not {"torch", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
