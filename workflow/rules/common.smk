import os
import sys
from contextlib import contextmanager
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from hrbench.engines.devices import visible_gpus
from hrbench.errors import HRBenchError
from hrbench.jobs.graph import Jobs
from hrbench.jobs.plan_file import read_plan
from hrbench.settle.long_shots import warn_of_long_shots
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection, listed
from hrbench.text.controls import printable_output
from hrbench.workflow.invocation import Invocation
from hrbench.workflow.scheduling import (
    cores_here,
    cores_on_cluster,
    in_order,
    memory_mb,
)
from hrbench.workflow.stop_jobs import hold_jobs


@contextmanager
def plain_errors():
    try:
        with printable_output():
            yield
    except HRBenchError as error:
        print(f"hrbench: {error}", file=sys.stderr)
        sys.exit(error.status)


with plain_errors():
    # A cluster's node reads this file again, perhaps days later.
    if not workflow.is_main_process:
        PLAN = read_plan(Path(os.environ["HRBENCH_PLAN"]))
    elif config.keys() == {"plan"}:  # `hrbench run` has made and checked it.
        PLAN = read_plan(Path(listed(config["plan"])[0]))
    else:
        PLAN = make_plan(Selection.from_config(config))
    JOBS = Jobs(PLAN)
    INVOCATION = Invocation(JOBS)
    if workflow.is_main_process and not workflow.output_settings.dryrun:
        INVOCATION.open()
    ORDER = in_order(JOBS) if workflow.is_main_process else list(JOBS)
    if workflow.is_main_process and PLAN.selection.doctor:
        warn_of_long_shots(PLAN)

os.environ["HRBENCH_PLAN"] = str(PLAN.file)


envvars:
    "HRBENCH_PLAN",


FOLDER = PLAN.folder
ENVIRONMENT = str(Path(workflow.basedir) / "workflow" / "envs" / "sandbox.yaml")
# Snakemake's own interpreter, so that no environment has to be activated.
HRBENCH = [sys.executable, "-P", "-m", "hrbench"]
# Every job of a stage is one call, whose progress goes to the terminal and to its log.
JOB_COMMAND = "{params.command:q} --job={wildcards.job:q} --threads={threads} 2>&1 | tee {log:q} >&2"
FLAGS = "Snakemake takes hrbench's flags after --config: `--set X` as set=X, and --no-doctor as doctor=false."

GPUS = len(visible_gpus()) if workflow.is_main_process else 0


wildcard_constraints:
    job=r"[^/]+",


def receipt(stage):
    return FOLDER / "work" / stage / "{job}" / "receipt.json"


def job_log(stage):
    return FOLDER / "logs" / stage / "{job}.log"


def command(stage, *more):
    # The plan is no declared input, since writing it again would rerun every job.
    return [*HRBENCH, stage, f"--plan={PLAN.file}", *more]


def needs(stage):
    return lambda wildcards: [
        job.receipt for job in JOBS.find(stage, wildcards.job).needs
    ]


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


def start():
    deployed = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    cluster = on_cluster()
    with plain_errors():
        INVOCATION.start(cluster=cluster, conda=deployed, on_flags=FLAGS)
    INVOCATION.publish()
    if not cluster:
        hold_jobs()
    # A job that finds no free GPU would wait for one, and keep its cores from others.
    if GPUS and not cluster and "gpu" not in workflow.global_resources:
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


def job_priority(stage):
    return lambda wildcards: len(ORDER) - ORDER.index(JOBS.find(stage, wildcards.job))


def job_gpus(stage):
    return lambda wildcards: JOBS.find(stage, wildcards.job).gpus


def job_memory(stage):
    return lambda wildcards: memory_mb(PLAN.study, JOBS.find(stage, wildcards.job))
