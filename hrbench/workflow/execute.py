"""Runs a plan to its tables and report: in this process, or under Snakemake where jobs fit side by side."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

from hrbench.base.child_process import start_child
from hrbench.base.concurrency import all_cores
from hrbench.base.paths import SNAKEFILE
from hrbench.errors import RunError
from hrbench.jobs.graph import Jobs
from hrbench.study.plan import Plan
from hrbench.workflow.dispatch import import_stage
from hrbench.workflow.display import showing_progress
from hrbench.workflow.events import receiving_events
from hrbench.workflow.in_process import could_overlap, run_in_process
from hrbench.workflow.invocation import Invocation

LOG_LINES_SHOWN = 20


def read_cores(text: str) -> int:
    if text == "all":
        return all_cores()
    if not text.isdecimal() or int(text) == 0:
        raise ValueError(f"'{text}' is neither `all` nor a whole number above 0")
    return int(text)


def execute(plan: Plan, *, cores: int | None = None, verbose: bool = False) -> None:
    """Runs the plan's jobs. A run that fails is recorded in the results, and a job that fails is an error."""
    jobs, cores = Jobs(plan), cores or all_cores()
    with closing(Invocation(jobs)) as invocation:
        invocation.open()
        invocation.start()
        left = [job for job in jobs if not job.receipt.exists()]
        for job in left:
            job.log.unlink(missing_ok=True)
        with nullcontext() if verbose else showing_progress(len(left)):
            if plan.selection.functions or not could_overlap(jobs, cores):
                for job in left:
                    import_stage(job.stage)  # Now, while the code is still that which named the jobs.
                invocation.publish()
                run_in_process(jobs, cores)
            else:
                invocation.close()
                _run_snakemake(plan, cores, verbose=verbose)
    if not jobs.report.receipt.exists():
        ready = [job for job in left if all(need.receipt.exists() for need in job.needs)]
        logs = [job.log for job in ready if job.log.exists() and not job.receipt.exists()]
        logs = logs or [_snakemake_log(plan)]
        errors = "\n".join(dict.fromkeys(map(_error_in, logs)))
        places = ", ".join(map(str, logs))
        raise RunError(f"a job failed, so not all runs are finished. See {places}.\n{errors}")


def snakemake_command(config: Mapping[str, Sequence[str]], cores: int, flags: Sequence[str]) -> list[str]:
    # As lists, since Snakemake would read a bare value such as 1e3 as a number.
    settings = [f"{name}={json.dumps(values, ensure_ascii=False)}" for name, values in config.items()]
    options = [*flags, f"--snakefile={SNAKEFILE}", f"--cores={cores}", "--config", *settings]
    return [sys.executable, "-P", "-m", "snakemake", *options]


def _run_snakemake(plan: Plan, cores: int, *, verbose: bool) -> None:
    # On one machine the results folder's lock is enough, and a kill does not leave that behind.
    command = snakemake_command({"plan": [str(plan.file)]}, cores, ["report", "--nolock"])
    with ExitStack() as stack:
        environment, output = {}, None
        if not verbose:
            environment = stack.enter_context(receiving_events())
            _snakemake_log(plan).parent.mkdir(exist_ok=True)
            output = stack.enter_context(_snakemake_log(plan).open("wb"))
        process = start_child(command, environment, output)
        # After Ctrl-C too, the jobs have ended and freed their GPUs when this returns.
        stack.callback(process.communicate)
        process.wait()


def _snakemake_log(plan: Plan) -> Path:
    return plan.folder / "logs" / "snakemake.log"


def _error_in(log: Path) -> str:
    """The message that a job's log ends with, under either executor, or else its last lines."""
    text = log.read_text(encoding="utf-8", errors="replace").strip() if log.exists() else ""
    _, is_known, message = f"\n{text}".partition("\nhrbench: ")
    return message if is_known else "\n".join(text.splitlines()[-LOG_LINES_SHOWN:])
