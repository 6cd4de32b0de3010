"""MixReasoning's adapter (arXiv:2510.06052): it learns to think as briefly as a direct solution runs."""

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
        """The shortest correct no-think solution, its steps moved into the think block."""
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
    """The paragraphs before the one with the final box, and the rest."""
    box = solution.rfind("\\boxed")
    steps, found, _ = (solution[:box] if box >= 0 else solution).rpartition(separator)
    return steps, solution[len(steps) + len(found) :]
