"""Prepares an invocation of either executor: locks the results folder, runs doctor, freezes the plan."""

import shutil
import sys
from contextlib import ExitStack, suppress

from hrbench.errors import InputError
from hrbench.jobs.graph import Jobs
from hrbench.jobs.plan_file import write_plan
from hrbench.jobs.receipts import outdated
from hrbench.models.discovery.server import Unlisted, check_weights
from hrbench.results.locks import take_lock
from hrbench.results.study_json import check_format
from hrbench.study.runs import distinct


class Invocation(ExitStack):
    """One invocation of the workflow, which locks the results folder until it closes or its process ends."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._is_locked = jobs, False

    def open(self) -> None:
        """Locks the folder, before any receipt is read. A folder that does not exist is made by `start`."""
        folder = self._jobs.plan.folder
        if check_format(folder).get("study") == "":
            raise InputError(
                f"{folder}: holds imported results. Move them, or give the study another --output."
            )
        if folder.exists():
            self._claim()

    def start(self, *, cluster: bool = False, conda: bool = False, on_flags: str = "") -> None:
        plan = self._jobs.plan
        for model in plan.study.found.values():
            # A server that does not answer may be loading other weights than those of the stored replies.
            if model.fault:
                raise InputError(
                    f"models: {model.fault}\nTo use the stored replies with no server, copy the folder "
                    f"manifests/ from the earlier results to here, and give --models {model.id}."
                )
        for note in plan.study.notes:
            print(note, file=sys.stderr)
        for id in set(distinct(plan.runs, "model")) - set(plan.study.found):
            # A server that is down is checked by the job that first needs it, since the store may have all.
            with suppress(Unlisted):
                check_weights(plan.study.models[id].hosted)
        if plan.selection.doctor:
            check_machine(self._jobs, cluster=cluster, conda=conda, on_flags=on_flags)
        if not self._is_locked:
            self._claim()
        shutil.rmtree(plan.halts, ignore_errors=True)
        plan.halts.mkdir(exist_ok=True)
        for model in plan.study.found.values():
            model.write(plan.folder)
        write_plan(plan, plan.file)

    def publish(self) -> None:
        """Writes the tables of finished runs from now on. A stage of `settle` is only ever seen whole."""
        graded_apart = {tuple(job.needed("rollout")) for job in self._jobs.of("evaluate")}
        if len(graded_apart) > 1 and not self._jobs.plan.draws:
            from hrbench.workflow.publishing import publishing  # It brings pandas.

            self.enter_context(publishing(self._jobs))

    def _claim(self) -> None:
        self.enter_context(take_lock(self._jobs.plan.folder, "lock"))
        self._is_locked = True
        # Whichever executor comes next then knows what is left, even if this one is killed.
        for job in outdated(self._jobs):
            job.receipt.unlink(missing_ok=True)


def check_machine(jobs: Jobs, *, cluster: bool = False, conda: bool = False, on_flags: str = "") -> None:
    """`on_flags` says how to give a remedy's flags, if the user's command is not `hrbench`."""
    from hrbench.doctor.checks import describe_lacks, examine

    lacks = examine(jobs, cluster=cluster, conda=conda)
    text = describe_lacks(jobs.plan, lacks)
    if on_flags and any(" --" in lack.text for lack in lacks):
        text += f"\n\n{on_flags}"
    if any(lack.blocks for lack in lacks):
        raise InputError(text)
    if lacks:
        print(f"hrbench: {text}\n", file=sys.stderr)
