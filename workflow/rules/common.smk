import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from hrbench.engines.devices import visible_gpus
from hrbench.errors import Exit, HRBenchError
from hrbench.jobs.fingerprints import code_digest
from hrbench.jobs.graph import Jobs
from hrbench.jobs.receipts import withdraw_failed
from hrbench.results.study_json import check_format
from hrbench.study.plan import PLANNED_GPUS, make_plan
from hrbench.study.selection import Selection
from hrbench.workflow.resources import cores_here, cores_on_cluster, memory_mb
from hrbench.workflow.stop_jobs import hold_jobs

try:
    PLAN = make_plan(Selection.from_config(config))
    JOBS = Jobs(PLAN)
    check_format(PLAN.folder)
except HRBenchError as error:
    print(f"hrbench: {error}", file=sys.stderr)
    sys.exit(error.status)

FOLDER = PLAN.folder
ENVIRONMENT = str(Path(workflow.basedir) / "workflow" / "envs" / "sandbox.yaml")
# Snakemake's own interpreter, so that no environment has to be activated.
HRBENCH = [sys.executable, "-P", "-m", "hrbench"]
SELECTION = PLAN.selection.arguments()
# Every job of a stage is one call, whose progress goes to the terminal and to its log.
JOB_COMMAND = "{params.command:q} --job={wildcards.job:q} --threads={threads} 2>&1 | tee {log:q} >&2"

GPUS = len(visible_gpus()) if workflow.is_main_process else 0
os.environ[PLANNED_GPUS] = str(PLAN.gpus)


envvars:
    PLANNED_GPUS,


if workflow.is_main_process and not workflow.output_settings.dryrun:
    withdraw_failed(JOBS.of())


wildcard_constraints:
    job=r"[^/]+",


def receipt(stage):
    return FOLDER / "work" / stage / "{job}" / "receipt.json"


def job_log(stage):
    return FOLDER / "logs" / stage / "{job}.log"


def command(stage):
    # A function, since Snakemake would take braces in a plain value for wildcards.
    return lambda wildcards: [*HRBENCH, stage, *SELECTION]


def needs(stage):
    return lambda wildcards: [
        job.receipt for job in JOBS.find(stage, wildcards.job).needs
    ]


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


def check_machine():
    from hrbench.doctor.checks import describe_lacks, examine

    deployed = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    if PLAN.selection.doctor and (
        lacks := examine(JOBS, cluster=on_cluster(), conda=deployed)
    ):
        print(f"\nhrbench: {describe_lacks(PLAN, lacks)}", file=sys.stderr)
        if any(lack.blocks for lack in lacks):
            sys.exit(Exit.BAD_INPUT)
    # A job that finds no free GPU would wait for one, and keep its cores from others.
    if GPUS and not on_cluster() and "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", max(GPUS, *(job.gpus for job in JOBS.of())))


def job_threads(stage):
    def threads(wildcards):
        job = JOBS.find(stage, wildcards.job)
        return (
            cores_on_cluster(job)
            if on_cluster()
            else cores_here(job, workflow.cores, GPUS)
        )

    return threads


def job_gpus(stage):
    return lambda wildcards: JOBS.find(stage, wildcards.job).gpus


def job_memory(stage):
    return lambda wildcards: memory_mb(PLAN.study, JOBS.find(stage, wildcards.job))


def reference_files():
    folder = PLAN.study.reference_folder
    return sorted(path for path in folder.iterdir() if path.is_file()) if folder else []
