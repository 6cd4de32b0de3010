"""Routing: only the router is trained, on how the untrained solver does in each mode."""

import asyncio
from dataclasses import dataclass
from typing import Any

from hrbench.base.call import Call
from hrbench.base.problem import Problem
from hrbench.errors import RunError
from hrbench.models.binding import Binding
from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.prompts import Prompt, Question
from hrbench.models.reply import Reply
from hrbench.stages.rollout.run_strategy import Attempt
from hrbench.stages.train.examples import Example
from hrbench.stages.train.tasks.task import EfficiencyTask, question
from hrbench.strategies.routing import offered_modes, reply_form, write_choice


@dataclass(frozen=True)
class RouterTask(EfficiencyTask):
    async def make_example(self, problem: Problem) -> Example:
        """Credits each of the solver's rollouts to the router reply that chooses its mode."""
        model = self.handle()
        router_prompt, solver_prompt = self._prompts
        form = reply_form(router_prompt)
        modes = offered_modes(form)
        groups = await asyncio.gather(*(self.sample(problem, mode, solver_prompt) for mode in modes))
        start = model.start(question(problem), Mode.NO_THINK, router_prompt)
        end = await self.end_of_turn(problem)
        rollouts = []
        for mode, group in zip(modes, groups, strict=True):
            text = write_choice(mode, form)
            # Some formats put even a direct answer behind an empty reasoning block.
            if (reply := model.append(start, text)).answer != text:
                reply = model.append(model.end_thinking(start), text)
            rollouts += [sample.credited_to(*reply.token_ids, end) for sample in group]
        return await self.example(problem, start.prompt_ids, rollouts)

    async def run(self, problem: Problem, repeat: int, policy: Binding) -> Attempt:
        inputs = self.inputs
        calls: list[Call] = []
        solver = _StoredSolver(self.handle(repeat, calls), reply_form(self._prompts[0]).budgets)
        answer = await inputs.method.strategy(
            question(problem),
            router=Model(policy, calls),
            solver=solver,
            **inputs.prompts,
            **inputs.method.parameters,
        )
        return Attempt(answer, calls)

    @property
    def _prompts(self) -> tuple[Prompt, Prompt]:
        prompts = self.inputs.prompts
        if not {"router_prompt", "solver_prompt"} <= set(prompts):
            raise RunError("the task `router` trains a method that has a router_prompt and a solver_prompt.")
        return prompts["router_prompt"], prompts["solver_prompt"]


@dataclass(frozen=True)
class _StoredSolver:
    """A solver that rounds the policy's budget to the nearest one whose rollouts are stored."""

    model: Model
    budgets: tuple[int, ...]

    async def generate(self, question: Question, mode: Mode, *more: Any, **options: Any) -> Reply:
        if (wanted := mode.budget) is not None and self.budgets:
            mode = Mode.within(min(self.budgets, key=lambda budget: abs(budget - wanted)))
        return await self.model.generate(question, mode, *more, **options)
