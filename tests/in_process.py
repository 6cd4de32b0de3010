"""The workflow's stages, called in this process, for tests whose subject is not Snakemake."""

import asyncio
import csv

from hrbench.jobs.graph import Jobs
from hrbench.results.study_json import read_description
from hrbench.stages.data import prepare
from hrbench.stages.evaluate.stage import evaluate
from hrbench.stages.rollout.stage import roll_out
from hrbench.stages.tables.stage import write_tables
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection


def jobs_of(**config):
    return Jobs(make_plan(Selection.from_config({"study": "mine"} | config)))


def generate(**config):
    jobs = jobs_of(**config)
    for job in jobs.of("data"):
        prepare(jobs.plan, job)
    for job in jobs.of("rollout"):
        asyncio.run(roll_out(jobs.plan, job))
    return jobs


def run_stages(**config):
    """The rows of problems.csv, and the runs of study.json."""
    jobs = generate(**config)
    for job in jobs.of("evaluate"):
        asyncio.run(evaluate(jobs.plan, job, 1))
    write_tables(jobs)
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
