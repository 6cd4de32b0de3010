import json
import re
from dataclasses import replace

import pytest

from hrbench.base.csv_tables import read_sheet
from hrbench.cli.main import main
from hrbench.report.plots import pareto_front
from hrbench.results.study_json import DatasetInfo, MethodInfo, ModelInfo, TableInfo
from hrbench.results.transcripts import Transcript, TranscriptWriter
from tests.verify.made_up import describe, results_folder, run

AWKWARD = "=<script>$\\x_{ & 5%"


def leave_answers(folder, runs, dataset, text):
    rows = [row for each in runs for row in each.itertuples() if row.dataset == dataset]
    with TranscriptWriter(folder, {(row.model, row.method, dataset, 0) for row in rows}) as writer:
        for row in rows:
            writer.add(Transcript(row.model, row.method, dataset, 0, row.problem_id, "", False, text, ""))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study that fails, with awkward names, and with its commonest failures on a confidential dataset."""
    methods = {"full_think": (80, 5000), "no_think": (40, 500), "routing": (60, 2000), "rt_grpo": (60, 1000)}
    runs = [
        run(method, accuracy, tokens, dataset=dataset, problems=size, decision="no_think")
        for method, (accuracy, tokens) in methods.items()
        for dataset, size in (("open", 50), ("secret", 200))
    ]
    planned = describe(runs)
    changes = {
        "models": {"m": ModelInfo(AWKWARD, replaced_by="miniature")},
        "methods": {**planned.methods, "routing": MethodInfo(AWKWARD, "routing", "training_free")},
        "datasets": {**planned.datasets, "secret": DatasetInfo("secret", "science", 200, confidential=True)},
        "tables": {
            name: TableInfo(name, ("m",), tuple(methods), ("open", "secret")) for name in ("training", "own")
        },
        "runs": tuple(
            replace(each, flag=AWKWARD, provenance={"weights": {"revision": "abc123"}})
            for each in planned.runs
        ),
        "training": {"m/rt_grpo": [{"step": 1, "reward": 0.2}, {"step": 2, "reward": 0.4}]},
    }
    claim = {"statement": AWKWARD, "method": "routing", "metric": "accuracy", "above": "full_think"}
    numbers = "m,routing,average,accuracy,20.0\nm,routing,average,tokens,2.0k\n"
    folder = results_folder(tmp_path_factory.mktemp("report"), runs, numbers, [claim], changes=changes)
    leave_answers(folder, runs, "open", "</pre><script>public reply")
    leave_answers(folder, runs, "secret", "confidential reply")
    assert main(["report", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def page(folder):
    return (folder / "report.html").read_text()


def test_a_failing_study_still_gets_its_verdicts_and_report(folder, page):
    assert json.loads((folder / "verdicts.json").read_text())["status"] == 1
    assert "1 number differs, 1 claim is contradicted" in (folder / "verdicts.md").read_text()
    assert (
        page.index("were replaced")
        < page.index('id="claims"')
        < page.index('id="tables"')
        < page.index("abc123")
    )


def test_each_verdict_has_the_command_that_reruns_it(page):
    assert "hrbench run --study=made-up --claim T0" in page
    assert "hrbench run --study=made-up --models m --methods routing" in page


def test_the_page_needs_nothing_outside_itself(page):
    assert {address[:4] for address in re.findall(r'src="([^"]*)', page)} == {"data"}
    assert {address[0] for address in re.findall(r'href="([^"]*)', page)} == {"#"}


def test_names_and_replies_stay_text_in_every_format(folder, page):
    assert "<script" not in page and "&lt;/pre&gt;&lt;script&gt;public reply" in page
    assert (
        r"=\textless{}script\textgreater{}\$\textbackslash{}x\_\{ \& 5\%"
        in (folder / "tables" / "own.tex").read_text()
    )
    assert f",'{AWKWARD}" in (folder / "tables" / "own.csv").read_text()


def test_no_reply_to_a_confidential_problem_is_shown(page):
    assert "confidential reply" not in page and " of 200" in page


def test_tables_hold_estimates_within_their_intervals(folder):
    table = read_sheet(folder / "tables" / "training.csv", ["metric"]).set_index(["method", "metric"])
    low, value, high = table.loc[("rt_grpo", "training_reduction"), ["low", "value", "high"]].astype(float)
    assert 45 < low < value < high < 55 and value == pytest.approx(50, abs=0.1)
    assert table.loc[("routing", "accuracy"), "published"] == "20.0"


def test_a_study_whose_runs_all_failed_gets_a_report(tmp_path):
    folder = results_folder(tmp_path, [], "m,routing,d,accuracy,20\n", planned=[run("routing", 50)])
    assert main(["report", str(folder)]) == 0
    assert "has no results" in (folder / "report.html").read_text()


def test_the_pareto_front_leaves_out_what_is_beaten_and_keeps_ties():
    points = {
        "dear": (900, 80),
        "cheap": (100, 40),
        "beaten": (900, 70),
        "twin": (100, 40),
        "level": (200, 40),
    }
    assert pareto_front(points) == ["cheap", "twin", "dear"]
