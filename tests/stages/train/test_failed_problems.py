"""A training has a run's allowance of failed problems."""

import json
from pathlib import Path

import pytest

from hrbench.domains.grader import Grader
from hrbench.errors import RunError
from hrbench.jobs.receipts import failures_of, outdated
from hrbench.stages.train.stage import open_inputs
from hrbench.stages.train.worker import fit, usable_examples
from tests.in_process import jobs_of, run_jobs
from tests.stages.train.test_training import RUN, checkpoints, described, study

SMALL = {"train_limit": None, "recipe": {"dataset": "drills"}}


def drills(project, too_long=0):
    rows = [f"{n},{n} + 1,{n + 1}" for n in range(8)]
    rows += [f"long{n},{'1 + ' * 5000}{n},{5000 + n}" for n in range(too_long)]
    Path("drills.csv").write_text("\n".join(["id,problem,answer", *rows]))
    project.manifest("dataset", "drills", domain="math", path="../../drills.csv", columns={"id": "id"})
    Path("exam.csv").write_text("problem,answer\n2 + 5,7")
    project.manifest("dataset", "exam", domain="math", path="../../exam.csv")


@pytest.fixture
def ungradable(monkeypatch):
    """The ids of the problems on which the grader breaks down."""
    ids, grade = set(), Grader.grade

    async def breaking(self, problem, *rest):
        if problem.id in ids:
            raise RunError("the worker was killed.")
        return await grade(self, problem, *rest)

    monkeypatch.setattr(Grader, "grade", breaking)
    return ids


def sampled():
    jobs = run_jobs(jobs_of(), "data", "sample")
    return jobs, open_inputs(jobs.plan, *jobs.of("train"))


@pytest.mark.slow
def test_one_problem_that_is_too_long_is_left_out_and_the_results_say_so(project, quiz):
    drills(project, too_long=1)
    study(project, ["pt_sft"], datasets=["exam"], **SMALL)
    assert "goes on without the problems that failed (long0)" in quiz.hrbench(*RUN)
    (run,) = described(project)["runs"]
    assert (run["failure"], run["flag"]) == (None, "pt_sft was trained without problems that failed: long0.")
    (path,) = checkpoints(project)
    assert json.loads(path.read_text())["left_out"] == ["long0"]
    assert "the checkpoint is in the store" in quiz.hrbench("run", "--study=mine")
    study(project, ["pt_sft"], datasets=["exam"], max_failed_percent=0, **SMALL)
    assert "training pt_sft failed: problem long0:" in quiz.hrbench(*RUN, status=1)


@pytest.mark.slow
def test_the_allowance_is_the_whole_trainings_and_not_each_shards(project, quiz):
    drills(project, too_long=2)
    study(project, ["pt_sft"], datasets=["exam"], shards=10, **SMALL)
    assert "more than 1 of 10 problems failed" in quiz.hrbench(*RUN, "--cores=1", status=1)
    assert failures_of(jobs_of(limit=8).of("sample")) == {}
    assert not checkpoints(project)


def test_a_mended_grader_does_not_find_the_weights_that_lack_a_problem(project, ungradable):
    drills(project)
    study(project, ["pt_grpo"], datasets=["exam"], **SMALL)
    ungradable.add("3")
    jobs, lacking = sampled()
    assert [example.problem_id for example in usable_examples(lacking)] == [*"0124567"]
    assert jobs.of("sample")[0] in outdated(jobs)
    key = lacking.checkpoint_key
    ungradable.clear()
    whole = sampled()[1]
    assert (len(usable_examples(whole)), whole.examples_key) == (8, lacking.examples_key)
    assert whole.checkpoint_key != key


@pytest.mark.slow
def test_grpo_passes_over_a_group_that_cannot_be_graded_and_stops_past_the_allowance(
    project, ungradable, monkeypatch
):
    drills(project)
    study(project, ["pt_grpo"], datasets=["exam"], **SMALL)
    jobs, inputs = sampled()
    monkeypatch.setattr("hrbench.store.grades.Memo.get", lambda _, key, compute: compute())
    ungradable.update("35")
    with pytest.raises(RunError, match=r"grading failed: the worker was killed. \(more than 1 of 8 "):
        fit(inputs)
    ungradable.remove("5")
    fit(inputs)
    run_jobs(jobs, "train", "rollout", "evaluate", "tables")
    (run,) = described(project, "results/mine")["runs"]
    assert run["flag"] == "pt_grpo was trained without problems that failed: 3."
