"""A fitted scorer is trained like weights, but its runs are answered by the base model."""

from hrbench.results.opening import open_results
from hrbench.workflow.staleness import find_stale_runs
from tests.in_process import jobs_of, run_jobs

STRATEGY = """\
from hrbench.api import Answer, Mode

async def solve(question, model):
    return Answer(await model.generate(question, Mode.NO_THINK), f"{len(model.coefficients)} coefficients")
"""


def test_a_scorers_runs_need_no_gpu_beside_a_server_that_has_the_base_weights(project):
    config = {"models": "qwen3.5-9b", "methods": "rasc", "set": "engine.url=http://127.0.0.1:1"}
    jobs = jobs_of(study="paper", switch="originals", datasets="aime2025", **config)
    assert [job.gpus for job in jobs.of("sample", "train", "rollout")] == [0, 0, 0]


def test_a_users_strategy_is_replayed_with_its_scorer(project):
    (project.folder / "mine.py").write_text(STRATEGY)
    project.manifest("method", "own", family="other", strategy="../../mine.py:solve", roles={"model": "few"})
    rollouts = {"samples": 4, "sampling": {"max_tokens": 160, "temperature": 1.5}}
    project.manifest(
        "training", "few", extends="rasc_scorer", dataset="mini_train", limit=8, rollouts=rollouts
    )
    project.study(["own"], sampling={"max_tokens": 20})
    plan = run_jobs(jobs_of(limit=2), "data", "sample", "train", "rollout", "evaluate", "tables").plan
    results = open_results(plan.folder)
    assert set(results.problems["decision"]) == {"11 coefficients"}
    assert find_stale_runs(plan, results) == ({}, [])
