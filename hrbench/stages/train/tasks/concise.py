"""MixReasoning's adapter (arXiv:2510.06052), which learns to think as briefly as a direct solution."""

from dataclasses import dataclass

from hrbench.base.problem import Problem
from hrbench.models.modes import Mode
from hrbench.stages.train.examples import Example
from hrbench.stages.train.tasks.task import Task, question


@dataclass(frozen=True)
class Concise(Task):
    separator: str = "\n\n"

    async def make_example(self, problem: Problem) -> Example:
        """Makes an example of the shortest correct no-think solution, with its steps as reasoning."""
        model = self.handle()
        start = model.start(question(problem), Mode.THINK)
        opening = "" if start.thinking else self.base.spec.markers.open
        end = await self.end_of_turn(problem)
        rollouts = []
        for sample in await self.sample(problem, Mode.NO_THINK, self.inputs.recipe_prompts.get("concise")):
            steps, conclusion = split_conclusion(sample.reply.answer, self.separator)
            reply = model.append(model.end_thinking(model.append(start, opening + steps)), conclusion)
            rollouts.append(sample.credited_to(*reply.token_ids, end))
        return await self.example(problem, start.prompt_ids, rollouts)


def split_conclusion(solution: str, separator: str) -> tuple[str, str]:
    """Splits a solution into its steps and its conclusion, which starts at the final box's paragraph."""
    box = solution.rfind("\\boxed")
    steps, found, _ = (solution[:box] if box >= 0 else solution).rpartition(separator)
    return steps, solution[len(steps) + len(found) :]
