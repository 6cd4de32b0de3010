"""A study's own baselines, columns and failure cases, and a reference folder's own names."""

import csv

import pytest

from hrbench.errors import InputError
from hrbench.report.writing import write_report
from hrbench.results.study_json import TableInfo
from hrbench.stages.tables.describe_plan import describe
from tests.in_process import jobs_of
from tests.verify.made_up import hrbench_json, results_folder, run

RUNS = [run("full_think", 80, 4000), run("routing", 70, 2000), run("mine", 75, 1500)]
METHODS = ("full_think", "mine", "routing")


def values(folder):
    with (folder / "tables" / "own.csv").open(encoding="utf-8-sig") as file:
        return {(row["method"], row["metric"]): round(float(row["value"])) for row in csv.DictReader(file)}


def test_a_study_has_its_own_baseline_trained_method_and_columns(project):
    project.manifest("method", "mine", extends="routing", roles={"router": "rt_sft"}, trained_from="routing")
    columns = ["training_gain", {"metric": "token_reduction", "by": "dataset"}]
    project.study(
        list(METHODS), baselines={"default": "routing"}, tables={"own": {"title": "T", "columns": columns}}
    )
    planned = describe(jobs_of().plan)
    table = TableInfo("T", ("m",), METHODS, ("d",), planned.tables["own"].columns)
    folder = results_folder(
        project.folder, RUNS, baselines=planned.baselines, tables={"own": table}, changes={"reference": None}
    )
    write_report(folder)
    assert values(folder) == {
        ("full_think", "token_reduction"): -100,
        ("mine", "training_gain"): 5,
        ("mine", "token_reduction"): 25,
    }


def test_a_study_adds_and_removes_failure_cases(tmp_path):
    runs = [*RUNS, run("no_think", 50)]
    cases = {
        "unsolved": False,
        "own": {"title": "Both fail", "when": "all_wrong", "methods": ["mine", "routing"]},
    }
    pages = []
    for report in ({}, {"failure_cases": cases}):
        write_report(folder := results_folder(tmp_path, runs, report=report))
        pages.append((folder / "report.html").read_text(encoding="utf-8"))
    assert [("Neither mode" in page, "Both fail" in page) for page in pages] == [(True, False), (False, True)]


def test_a_reference_folder_has_its_own_spellings_and_baseline(tmp_path, capsys):
    folder = results_folder(tmp_path, RUNS, "m,Our Method,d,token_reduction,25.0\n")
    names = "baselines: {default: routing}\nspellings: {method: {mine: [Our Method]}}"
    (tmp_path / "reference" / "names.yaml").write_text(names)
    (folder / "problems.csv").replace(tmp_path / "lone.csv")
    words = ["verify", "--results", tmp_path / "lone.csv", "--reference", tmp_path / "reference"]
    (number,) = hrbench_json(capsys, *words)[1]["numbers"]
    assert (number["method"], number["verdict"]) == ("mine", "reproduced")


@pytest.mark.parametrize(
    ("baseline", "fault"),
    [
        ("no_think", "measured against full_think, and the study against no_think"),
        ("nope", "has no method"),
    ],
)
def test_a_baseline_that_cannot_be_meant_is_refused_before_anything_runs(project, baseline, fault):
    with pytest.raises(InputError, match=fault):
        jobs_of(study="laptop", set=f"baselines.default={baseline}")


@pytest.mark.parametrize(
    ("setting", "fault"),
    [
        (
            "report.failure_cases.own={title: T, when: all_wrong, methods: [no_thnik, routing]}",
            "mean 'no_think'",
        ),
        ("report.failure_cases.shortend=false", "mean 'shortened'"),
        ("report.scale_methods.nope=solid", "no method is called 'nope'"),
        ("report.domains.maths=Sums", "mean 'math'"),
        ("baselines.stand_ins.routing=nope", "no method is called 'nope'"),
        ("overrides.methods.routing.trained_from=routing", "names the method itself"),
    ],
)
def test_a_name_that_matches_nothing_is_refused(project, setting, fault):
    with pytest.raises(InputError, match=fault):
        jobs_of(study="laptop", set=setting)


def test_a_table_with_a_training_column_keeps_its_others_where_nothing_was_trained(tmp_path):
    table = TableInfo("T", ("m",), ("routing",), ("d",), ("accuracy", "training_gain"))
    write_report(folder := results_folder(tmp_path, RUNS, tables={"own": table}))
    assert values(folder) == {("routing", "accuracy"): 70}
