"""What the workflow does about the machine that it is on."""

import json
import re
import shutil
import threading

import pytest

from tests.chat_server import MODES, ChatServer, hybrid
from tests.completions_server import CompletionsServer, seeded_reply
from tests.gpus import pretend_gpus
from tests.in_process import quiz

NO_KEYS = dict.fromkeys(["DEEPSEEK_API_KEY", "KIMI_API_KEY", "OPENAI_API_KEY"], "") | {"HF_HUB_OFFLINE": "1"}


def test_the_papers_study_has_a_dry_run_anywhere_and_stops_before_any_job_where_it_cannot_run(project):
    assert "rule train" in project.hrbench("run", "--", "-n", env=NO_KEYS).stdout
    stopped = project.hrbench("run", status=2, env=NO_KEYS)
    assert "KIMI_API_KEY is not set" in stopped.stderr
    assert "Traceback" not in stopped.stderr
    assert not (project.folder / "results").exists()


def test_braces_in_an_override_are_no_wildcards(project):
    project.study(["no_think"])
    jobs = project.hrbench("run", "--study=mine", "--set=description=a {job}", "--", "-n", "-p").stdout
    assert "description=a {job}" in jobs


def test_results_of_a_newer_format_are_refused_before_snakemake_can_delete_them(project):
    project.study(["no_think"])
    (project.folder / "results/mine").mkdir(parents=True)
    (project.folder / "results/mine/study.json").write_text('{"format": 3}')
    assert "format 3 is newer than 2" in project.hrbench("run", "--study=mine", status=2).stderr
    assert (project.folder / "results/mine/study.json").exists()


@pytest.mark.slow
def test_a_hosted_model_runs_beside_a_local_one_and_a_new_tolerance_only_verifies_again(project, monkeypatch):
    pretend_gpus(project.folder, monkeypatch, 80)
    quiz(project, count=1)
    both = threading.Barrier(2, timeout=60)

    results = project.folder / "results" / "mine"

    def verdicts():
        return [each["verdict"] for each in json.loads((results / "verdicts.json").read_text())["numbers"]]

    def together(script):
        return lambda *request: (both.wait(), script(*request))[1]

    def hold_to(tolerance):
        (project.folder / "numbers").mkdir(exist_ok=True)
        (project.folder / "numbers" / "numbers.csv").write_text(
            f"model,method,dataset,metric,value,tolerance\nmine,no_think,quiz,tokens,8,{tolerance}\n"
        )

    with ChatServer(together(hybrid)) as host, CompletionsServer(together(seeded_reply)) as local:
        project.manifest("model", "mine", hosted=host.hosted(attempts=1), modes=MODES)
        project.study(
            [],
            runs={"all": {"models": ["mine", "miniature"], "methods": ["no_think"]}},
            datasets=["quiz"],
            engine={"url": local.url, "attempts": 1},
            reference=project.folder / "numbers",
        )
        hold_to(5)
        project.hrbench("run", "--study=mine", "--cores=1")
    assert verdicts() == ["reproduced"]
    before = {path: path.stat().st_mtime_ns for path in [results / "runs.csv", *results.glob("work/*/*@*/*")]}
    hold_to(1)
    project.hrbench("run", "--study=mine", "--cores=1")
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert verdicts() == ["inconclusive"]


def test_eight_cards_draw_the_training_rollouts_and_each_job_stays_on_one_node(project, monkeypatch):
    pretend_gpus(project.folder, monkeypatch, *[80] * 8)
    listing = project.hrbench("run", "--table=training", "--cores=64", "--", "-n", env=NO_KEYS).stdout
    assert re.search(r"^sample +8$", listing, re.M)
    resources = dict(re.findall(r"^rule (sample|rollout|train):\n(?:.+\n)*? +resources: (.*)", listing, re.M))
    assert len(resources) == 3
    assert all("nodes=1," in line for line in resources.values())


@pytest.mark.slow
def test_the_number_of_cards_changes_the_jobs_and_no_request(project, monkeypatch, vllm):
    quiz(project, count=3)
    project.study(["no_think"], datasets=["quiz"], engine={"kind": "vllm"})
    tables = []
    for cards, generated in ((2, 3), (3, 0)):
        pretend_gpus(project.folder, monkeypatch, *[80] * cards)
        project.hrbench("run", "--study=mine", f"--output=on-{cards}", "--store=store")
        assert len(list(project.folder.glob(f"on-{cards}/mine/work/rollout/*"))) == cards
        assert project.generated(f"on-{cards}/mine") == generated
        tables.append(
            sorted(project.table(f"on-{cards}/mine/problems.csv"), key=lambda row: row["problem_id"])
        )
    assert tables[0] == tables[1]

    shutil.rmtree(project.folder / "store")
    pretend_gpus(project.folder, monkeypatch)
    project.hrbench("run", "--study=mine", "--output=on-2", "--store=store")
    assert not (project.folder / "store").exists()
