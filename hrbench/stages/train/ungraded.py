"""The groups of a GRPO training that could not be graded. They count as failed problems."""

from pathlib import Path

from hrbench.base.digests import digest
from hrbench.base.files import read_json, write_json
from hrbench.base.problem import Problem
from hrbench.errors import HaltingError, RunError
from hrbench.graders.grade import Grade, Output, Reason
from hrbench.stages.rollout.failures import Failures
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.store.grades import StoredGrader

FOLDER = "ungraded"
"""A subfolder of the checkpoint, so that all processes and a resumed training share one allowance."""


class GroupGrader:
    """A grader that defers a failure until the group's other rollouts have finished with the policy."""

    def __init__(self, inputs: TrainingInputs, grader: StoredGrader) -> None:
        self._inputs = inputs
        self._grader = grader
        self._causes: dict[str, str] = {}
        self._failures = Failures(inputs.plan, inputs.job, {inputs.training: inputs.problems}, "sample")

    async def grade(self, problem: Problem, output: Output) -> Grade:
        try:
            return await self._grader.grade(problem, output)
        except HaltingError:
            raise
        except RunError as error:
            self._causes[problem.id] = str(error)
            return Grade(False, None, Reason.NO_ANSWER.value)

    def has_graded(self, problem_id: str, step: int) -> bool:
        """True if a finished group's rewards can be used. Raises once failures exceed the allowance."""
        folder, name = self._inputs.folder, self._inputs.training
        path = folder / FOLDER / f"{step}-{digest(problem_id)[:16]}.json"
        if (cause := self._causes.pop(problem_id, None)) is None:
            # A resumed training may have failed here before.
            path.unlink(missing_ok=True)
            return True
        write_json(path, {"problem": problem_id, "step": step, "cause": cause})
        for id, cause in ungraded(folder, step).items():
            if not self._failures.skips(name, id):
                self._failures.add(name, id, RunError(cause), "grading failed: ")
        if name in self._failures.runs:
            raise RunError(self._failures.runs[name])
        return False


def ungraded(folder: Path, last_step: float = float("inf")) -> dict[str, str]:
    """The cause of each grading failure in a checkpoint's training, by problem id."""
    records = (read_json(path, "Delete it.") for path in sorted((folder / FOLDER).glob("[!.]*.json")))
    return {record["problem"]: record["cause"] for record in records if record["step"] <= last_step}
