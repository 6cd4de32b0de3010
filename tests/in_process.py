"""The workflow's stages, called in this process, for tests whose subject is not Snakemake."""

import csv

from hrbench.jobs.graph import Jobs
from hrbench.results.study_json import read_description
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection
from hrbench.workflow.dispatch import run_job


def jobs_of(**config):
    return Jobs(make_plan(Selection.from_config({"study": "mine"} | config)))


def run_jobs(jobs, *stages):
    for job in jobs.of(*stages):
        run_job(jobs, job, 1)
    return jobs


def generate(**config):
    return run_jobs(jobs_of(**config), "data", "rollout")


def run_stages(**config):
    """The rows of problems.csv, and the runs of study.json."""
    jobs = run_jobs(generate(**config), "evaluate", "tables")
    with (jobs.plan.folder / "problems.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file)), read_description(jobs.plan.folder).runs


def quiz(project, id="quiz", count=2, **fields):
    """Choice problems, which are graded without starting a process. The right option is B, iron."""
    path = project.folder / f"{id}.csv"
    rows = [f"{n},Which is metal number {n}?,neon,iron,B" for n in range(count)]
    path.write_text("\n".join(["id,problem,a,b,answer", *rows]))
    columns = {"id": "id", "options": ["a", "b"]}
    defaults = {"domain": "choice", "path": path, "rows": count, "options": {"order": "given"}}
    project.manifest("dataset", id, columns=columns, **defaults | fields)
