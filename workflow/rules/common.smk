import sys
from pathlib import Path

from hrbench.errors import HRBenchError
from hrbench.study.jobs import Jobs
from hrbench.study.plan import make_plan
from hrbench.study.receipts import withdraw_failed
from hrbench.study.selection import Selection

try:
    PLAN = make_plan(Selection.from_config(config))
    JOBS = Jobs(PLAN)
except HRBenchError as error:
    print(f"hrbench: {error}", file=sys.stderr)
    sys.exit(error.status)

FOLDER = PLAN.folder
ENVIRONMENT = str(Path(workflow.basedir) / "environment.yml")
# Snakemake's own interpreter, so that no environment has to be activated.
HRBENCH = [sys.executable, "-P", "-m", "hrbench"]
SELECTION = PLAN.selection.arguments()
# Every job of a stage is one call, whose progress goes to the terminal and to its log.
JOB_COMMAND = "{params.command:q} --job={wildcards.job:q} --threads={threads} 2>&1 | tee {log:q} >&2"

if workflow.is_main_process and not workflow.dryrun:
    withdraw_failed(JOBS.of())


wildcard_constraints:
    job=r"[^/]+",


def receipt(stage):
    return FOLDER / "work" / stage / "{job}" / "receipt.json"


def job_log(stage):
    return FOLDER / "logs" / stage / "{job}.log"


def command(stage):
    return [*HRBENCH, stage, *SELECTION]


def needs(stage):
    return lambda wildcards: [job.receipt for job in JOBS.find(stage, wildcards.job).needs]


def job_threads(stage):
    return lambda wildcards: JOBS.find(stage, wildcards.job).threads or workflow.cores


def job_gpus(stage):
    return lambda wildcards: JOBS.find(stage, wildcards.job).gpus


def reference_files():
    folder = PLAN.study.reference_folder
    return sorted(path for path in folder.iterdir() if path.is_file()) if folder else []
