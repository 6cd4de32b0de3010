"""One plan, run in one process or by Snakemake."""

import errno
import threading
from contextlib import closing

import pytest

from hrbench.jobs.plan_file import read_plan
from hrbench.workflow.execute import execute
from hrbench.workflow.in_process import could_overlap
from hrbench.workflow.invocation import Invocation
from tests.completions_server import CompletionsServer, seeded_reply
from tests.gpus import pretend_gpus
from tests.in_process import generate, jobs_of, quiz
from tests.project import wait_for

RUN = ["run", "--study=mine", "--cores=1"]
SNAKEMAKE = ["--", "--keep-going"]
RESULTS = "results/mine"

each_executor = pytest.mark.parametrize("executor", [[], SNAKEMAKE], ids=["in process", "Snakemake"])


def files(project, pattern="**/*"):
    found = (project.folder / RESULTS).glob(pattern)
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in found if path.is_file()}


def tables(project, results=RESULTS):
    return [project.untimed(f"{results}/{name}") for name in ("problems.csv", "runs.csv")]


def test_both_executors_give_the_same_tables_and_each_finishes_what_the_other_began(project):
    def thinking_fails(prompt, body):
        return 400 if prompt.endswith("<think>\n") else seeded_reply(prompt, body)

    quiz(project, count=4)
    with CompletionsServer() as server:
        project.study(["full_think", "no_think", "routing"], datasets=["quiz"], engine={"url": server.url})
        for output, first, second in (("one", [], SNAKEMAKE), ("other", SNAKEMAKE, [])):
            server.script = thinking_fails
            began = project.hrbench(*RUN, f"--output={output}", *first, status=1)
            assert ("rule rollout" in began.stderr) == bool(first)
            (data,) = project.folder.glob(f"{output}/mine/work/data/*/receipt.json")
            loaded = data.stat().st_mtime_ns
            server.script = seeded_reply
            project.hrbench(*RUN, f"--output={output}", *second)
            assert data.stat().st_mtime_ns == loaded
            assert list(project.folder.glob(f"{output}/mine/logs/rollout/*.log"))
    assert tables(project, "one/mine") == tables(project, "other/mine")
    assert len(project.table("one/mine/problems.csv")) == 12


def test_snakemake_has_nothing_to_do_after_a_run_in_process_and_a_lost_table_is_made_again(project):
    quiz(project)
    with CompletionsServer() as server:
        project.study(["no_think"], datasets=["quiz"], engine={"url": server.url})
        project.hrbench(*RUN)
    receipts, before = files(project, "work/**/receipt.json"), tables(project)
    project.hrbench(*RUN, *SNAKEMAKE)
    assert files(project, "work/**/receipt.json") == receipts
    (project.folder / RESULTS / "runs.csv").unlink()
    project.hrbench(*RUN)
    assert tables(project) == before


@each_executor
def test_an_edit_and_a_second_invocation_during_a_run_do_it_no_harm(project, executor):
    go_on = threading.Event()
    quiz(project)
    project.manifest("prompt", "choose_depth", system="At first.", user="{{ problem }}")
    with CompletionsServer(lambda *request: go_on.wait() and seeded_reply(*request)) as server:
        project.study(["no_think", "prompt_tuning"], datasets=["quiz"], engine={"url": server.url})
        first = project.start(*RUN, *executor)
        try:
            wait_for(lambda: len(server.bodies) == 4, first)
            before = files(project, "work/**/*.json")
            project.study(["full_think"], datasets=["quiz"], engine={"url": server.url}, seed=1)
            (project.folder / "manifests/prompts/choose_depth.yaml").write_text("half: [an edit")
            (project.folder / "quiz.csv").touch()
            for second in ([], ["--unlock"]):
                refusal = project.hrbench(*RUN, *second, status=2).stderr
                assert f"another workflow is at work there (process {first.pid} on" in refusal
            project.hrbench(*RUN, "--", "-n")
            assert files(project, "work/**/*.json") == before
        finally:
            go_on.set()
        log = first.communicate()[1]
    assert first.returncode == 0, log
    assert [row["method"] for row in project.table(f"{RESULTS}/runs.csv")] == ["no_think", "prompt_tuning"]


def test_a_job_whose_strategy_was_edited_after_the_plan_stops_and_says_so(project):
    strategy = project.folder / "mine.py"
    strategy.write_text(
        "from hrbench.api import Answer, Mode\n"
        "async def answer(question, model):\n"
        "    return Answer(await model.generate(question, Mode.NO_THINK), 'no_think')\n"
    )
    quiz(project)
    project.manifest("method", "mine", family="baseline", strategy=f"{strategy}:answer")
    with CompletionsServer() as server:
        project.study(["mine"], datasets=["quiz"], engine={"url": server.url})
        project.hrbench(*RUN)
    (job,) = project.folder.glob(f"{RESULTS}/work/rollout/*")
    again = ["rollout", f"--plan={RESULTS}/work/plan.json", f"--job={job.name}"]
    project.hrbench(*again)
    strategy.write_text(strategy.read_text().replace("NO_THINK", "THINK"))
    assert "changed after the job" in project.hrbench(*again, status=2).stderr


def test_in_process_a_job_that_fails_holds_up_only_those_that_need_it(project):
    quiz(project)
    quiz(project, "broken", rows=3)
    with CompletionsServer() as server:
        runs = {"all": {"models": ["miniature"], "methods": ["no_think"]}}
        project.study([], runs=runs, datasets=["broken", "quiz"], engine={"url": server.url})
        log = project.hrbench(*RUN, status=1).stderr
    assert "Traceback" not in log
    (named,) = project.folder.glob(f"{RESULTS}/logs/data/broken@*.log")
    assert f"See {named.relative_to(project.folder)}." in log
    assert "expects 3 problems" in named.read_text()
    assert list(project.folder.glob(f"{RESULTS}/work/data/quiz@*/receipt.json"))


def test_snakemake_is_chosen_only_if_two_jobs_with_work_left_fit_at_once(project, monkeypatch):
    quiz(project)
    with CompletionsServer() as server:
        project.study(["no_think"], datasets=["quiz"], engine={"url": server.url, "threads": 1}, shards=2)
        assert [could_overlap(jobs_of(), cores) for cores in (1, 2)] == [False, True]
        generate(output="elsewhere", store="results/store")
    assert not could_overlap(jobs_of(), 2)
    for cards, expected in ((1, False), (2, True)):
        pretend_gpus(project.folder, monkeypatch, *[80] * cards)
        assert could_overlap(jobs_of(study="paper", table="tradeoffs"), 16) == expected


def test_a_snakemake_that_hrbench_starts_runs_its_plan_whatever_was_edited_since(project):
    quiz(project, count=4)
    with CompletionsServer() as server:
        project.study(["no_think"], datasets=["quiz"], engine={"url": server.url, "threads": 1}, shards=2)
        plan = jobs_of(limit=3).plan
        project.study(["full_think"], datasets=["quiz"], engine={"url": server.url})
        execute(plan, cores=2)
    assert "rule rollout" in (plan.folder / "logs/snakemake.log").read_text()
    (row,) = project.table(plan.folder / "runs.csv")
    assert (row["method"], row["problems"]) == ("no_think", "3")


def test_a_snakemake_profile_in_the_environment_is_obeyed(project):
    project.study(["no_think"])
    (project.folder / "dry").mkdir()
    (project.folder / "dry" / "config.yaml").write_text("dry-run: true")
    assert "rule rollout" in project.hrbench(*RUN, env={"SNAKEMAKE_PROFILE": "dry"}).stdout
    assert not (project.folder / "results").exists()


def test_a_file_system_without_locks_gets_a_warning_and_its_plan(project, monkeypatch, capsys):
    def unsupported(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    project.study(["no_think"])
    monkeypatch.setattr("fcntl.flock", unsupported)
    with closing(Invocation(jobs := jobs_of(doctor=False))) as invocation:
        invocation.start()
    assert "cannot lock results/mine" in capsys.readouterr().err
    assert read_plan(jobs.plan.file).runs == jobs.plan.runs
