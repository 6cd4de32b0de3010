"""MixReasoning's adapter (arXiv:2510.06052), which learns to think as briefly as a direct solution."""

from dataclasses import dataclass

from hrbench.base.problem import Problem
from hrbench.models.modes import Mode
from hrbench.stages.train.examples import Example, Rollout
from hrbench.stages.train.task_context import question
from hrbench.stages.train.tasks.task import Task


@dataclass(frozen=True)
class Concise(Task):
    separator: str = "\n\n"

    async def make_example(self, problem: Problem) -> Example:
        """Makes an example of the shortest correct no-think solution, with its steps as reasoning."""
        context, model = self.context, self.context.handle()
        start = model.start(question(problem), Mode.THINK)
        opening = "" if start.thinking else context.base.spec.markers.open
        end = await context.end_of_turn(problem)
        rollouts = []
        for sample in await context.sample(
            problem, Mode.NO_THINK, context.inputs.recipe_prompts.get("concise")
        ):
            steps, conclusion = split_conclusion(sample.reply.answer, self.separator)
            reply = model.append(model.end_thinking(model.append(start, opening + steps)), conclusion)
            target = (*reply.token_ids, end)
            rollouts.append(Rollout(target, sample.correct, sample.tokens, sample.reply.cut_off))
        return await context.example(problem, start.prompt_ids, rollouts)


def split_conclusion(solution: str, separator: str) -> tuple[str, str]:
    """Splits a solution into its steps and its conclusion, which starts at the final box's paragraph."""
    box = solution.rfind("\\boxed")
    steps, found, _ = (solution[:box] if box >= 0 else solution).rpartition(separator)
    return steps, solution[len(steps) + len(found) :]
