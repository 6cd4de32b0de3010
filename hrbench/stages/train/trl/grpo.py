"""GRPO on TRL's trainer, with rollouts made by the method's own strategy."""

import asyncio
import copy
import logging
import math
from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack, aclosing, nullcontext
from dataclasses import replace
from typing import Any

import torch
from datasets import Dataset
from torch.distributed.tensor import DTensor
from trl import GRPOConfig, GRPOTrainer

from hrbench.base.digests import digest
from hrbench.engines.request import Engine
from hrbench.engines.transformers.engine import TransformersEngine
from hrbench.errors import RunError
from hrbench.stages.rollout.job_model import JobModel
from hrbench.stages.train.episodes import Episode, WithSampling
from hrbench.stages.train.examples import MOST_CUT_OFF, Example
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.tasks import TASKS
from hrbench.stages.train.tasks.task import Task
from hrbench.stages.train.trl import patches
from hrbench.stages.train.trl.colocated_engine import ColocatedEngine, fitted_vllm
from hrbench.stages.train.trl.reference_check import check_first_kl
from hrbench.stages.train.trl.trainer_arguments import trainer_settings
from hrbench.stages.train.ungraded import GroupGrader
from hrbench.store.generations import StoredEngine
from hrbench.store.grades import open_grader

log = logging.getLogger(__name__)

EPISODES_TO_JUDGE = 64
"""After this many episodes, it is an error if the cap has cut nearly all of them off."""


class RolloutFunction:
    """TRL's `rollout_func`. Its prompts are problem ids, each already repeated for its group."""

    def __init__(self, task: Task, examples: Sequence[Example], runner: asyncio.Runner) -> None:
        self._task = task
        self._inputs = task.inputs
        self._problems = {problem.id: problem for problem in self._inputs.problems}
        self._examples = {example.problem_id: example for example in examples}
        self._runner = runner
        self._played = self._cut_off = 0
        self.latest: list[Episode] = []
        self.unsharded: Any = None
        """A copy of a sharded policy, to sample from where there is no vLLM."""

    def __call__(self, prompts: list[str], trainer: Any) -> dict[str, Any]:
        optimiser = self._inputs.recipe.optimiser
        vocabulary = self._inputs.files.vocabulary
        network = trainer.accelerator.unwrap_model(trainer.model)
        if self.unsharded is not None:
            # The processes decode different lengths, so they cannot gather each layer together.
            for name, weight in network.state_dict().items():
                whole = weight.full_tensor() if isinstance(weight, DTensor) else weight
                self.unsharded.load_state_dict({name: whole}, strict=False)
            network = self.unsharded
        engine: Engine = (
            ColocatedEngine(trainer.vllm_generation.llm, vocabulary)
            if trainer.use_vllm
            else TransformersEngine(network, vocabulary, len(prompts))
        )
        policy = WithSampling(engine, optimiser.sampling)

        async def play() -> list[list[Episode]]:
            ids = prompts[:: optimiser.group_size]
            return await asyncio.gather(*(self._group(id, policy, trainer.state.global_step) for id in ids))

        network.eval()
        self.latest = [episode for group in self._runner.run(play()) for episode in group]
        network.train()
        self._check_cut_offs()
        return {
            "prompt_ids": [list(episode.prompt) for episode in self.latest],
            "completion_ids": [list(episode.completion) for episode in self.latest],
            "logprobs": None,
            "earned": [episode.reward for episode in self.latest],
        }

    async def _group(self, problem_id: str, policy: Engine, step: int) -> list[Episode]:
        recipe, base = self._inputs.recipe, self._task.base
        # The step seeds the samples, so a resumed training draws what an unbroken one would.
        draw = int(digest([recipe.seed, step, problem_id])[:12], 16)
        size = recipe.optimiser.group_size
        group = [replace(base, engine=policy, repeat=draw * size + member) for member in range(size)]
        # The whole group meets the same stored rollout, so that only the policy's choices set them apart.
        repeat = draw % recipe.rollouts.samples
        played = await self._task.play(self._problems[problem_id], self._examples[problem_id], group, repeat)
        grader = self._task.grader
        assert isinstance(grader, GroupGrader)
        # Equal rewards give no rollout an advantage.
        return played if grader.has_graded(problem_id, step) else [replace(each, reward=0) for each in played]

    def _check_cut_offs(self) -> None:
        self._played += len(self.latest)
        self._cut_off += sum(episode.cut_off for episode in self.latest)
        if self._played >= EPISODES_TO_JUDGE and self._cut_off > MOST_CUT_OFF * self._played:
            raise RunError(
                f"{self._cut_off} of the policy's {self._played} completions were cut off. "
                "Raise rollouts.sampling.max_tokens, or lower optimiser.temperature."
            )


class CheckedGRPOTrainer(GRPOTrainer):  # type: ignore[misc]
    def compute_loss(self, *arguments: Any, **options: Any) -> Any:
        loss = super().compute_loss(*arguments, **options)
        if self.state.global_step == 0 and self.beta:
            check_first_kl(self._metrics["train"]["kl"][-1])
        return loss


class GivenAdvantagesTrainer(CheckedGRPOTrainer):
    """AdaptThink's loss: advantages as the task gives them, and a forced token drawn with probability 0.5."""

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        batch = super()._generate_and_score_completions(inputs)
        episodes = self.rollout_func.latest
        with torch.no_grad():
            old, *_ = self._get_per_token_logps_and_entropies(
                self.model,
                torch.cat([batch["prompt_ids"], batch["completion_ids"]], dim=1),
                torch.cat([batch["prompt_mask"], batch["completion_mask"]], dim=1),
                batch["completion_ids"].size(1),
                batch_size=self.args.per_device_train_batch_size,
            )
        for row, episode in enumerate(episodes):
            if episode.forced_at is not None:
                old[row, episode.forced_at] = math.log(0.5)
        advantages = batch["advantages"].new_tensor([episode.reward for episode in episodes])
        return batch | {"advantages": advantages, "old_per_token_logps": old}


def earned(earned: list[float], **_: Any) -> list[float]:
    return earned


def build_grpo(
    inputs: TrainingInputs, examples: Sequence[Example], parts: dict[str, Any], stack: ExitStack
) -> Any:
    recipe, optimiser = inputs.recipe, inputs.recipe.optimiser
    problems_per_step = _problems_per_step(inputs, len(examples))
    use_vllm = torch.cuda.is_available() and inputs.plan.study.local_engine.generates_in_trainer
    runner, resources = stack.enter_context(asyncio.Runner()), AsyncExitStack()
    stack.callback(lambda: runner.run(resources.aclose()))
    task = runner.run(_open_task(inputs, resources))
    # TRL's sampler starts its shuffles over on resuming, so all passes are laid out here as one epoch.
    passes, shuffler = math.ceil(optimiser.epochs), torch.Generator().manual_seed(recipe.seed)
    whole_steps = len(examples) - len(examples) % problems_per_step
    orders = (torch.randperm(len(examples), generator=shuffler)[:whole_steps].tolist() for _ in range(passes))
    problem_ids = [examples[place].problem_id for order in orders for place in order]
    completions = problems_per_step // recipe.processes * optimiser.group_size
    settings = trainer_settings(inputs, whole_steps * optimiser.group_size, completions)
    memory = inputs.footprint.vllm
    config = GRPOConfig(
        **settings | {"num_train_epochs": optimiser.epochs / passes},
        shuffle_dataset=False,
        num_generations=optimiser.group_size,
        temperature=optimiser.temperature,
        beta=optimiser.beta,
        max_completion_length=recipe.rollouts.sampling.max_tokens,
        # TRL's defaults are later variants. These are a mean over each sequence, against the group's mean.
        loss_type="grpo",
        scale_rewards="none",
        # Rollouts are drawn without dropout, and it would set the policy apart from its reference.
        disable_dropout=True,
        use_vllm=use_vllm,
        vllm_mode="colocate",
        vllm_gpu_memory_utilization=recipe.vllm_memory,
        vllm_max_model_length=memory.context,
        vllm_importance_sampling_correction=False,
    )
    rollouts = RolloutFunction(task, examples, runner)
    with (
        patches.broadcasting_reference(GRPOTrainer.__module__),
        fitted_vllm(memory) if use_vllm else nullcontext(),
    ):
        trainer = (GivenAdvantagesTrainer if task.rewards_are_advantages else CheckedGRPOTrainer)(
            **parts,
            args=config,
            train_dataset=Dataset.from_dict({"prompt": problem_ids}),
            rollout_func=rollouts,
            reward_funcs=earned,
        )
    if recipe.sharded and not use_vllm:
        rollouts.unsharded = _copy_of(trainer.model).to(trainer.accelerator.device)
    return trainer


def _copy_of(network: Any) -> Any:
    copied = copy.deepcopy(network)
    for module in copied.modules():
        # TRL has given it a forward that calls the original's.
        vars(module).pop("forward", None)
    return copied


def _problems_per_step(inputs: TrainingInputs, problems: int) -> int:
    """The problems in one step, which is fewer than the recipe's if a trial has too few."""
    recipe = inputs.recipe
    wanted = recipe.optimiser.examples // recipe.optimiser.group_size * recipe.processes
    if problems >= wanted:
        return wanted
    if not (fewer := problems - problems % recipe.processes):
        raise RunError(
            f"no usable examples: each of {recipe.processes} processes needs a problem, "
            f"and there are {problems}. Raise train_limit."
        )
    log.warning("%s: a step takes %d problems, since there are not %d", inputs.job.label, fewer, wanted)
    return fewer


async def _open_task(inputs: TrainingInputs, resources: AsyncExitStack) -> Task:
    """Builds the recipe's task. The base model needs no engine, as `sample` stored its rollouts."""
    plan, recipe = inputs.plan, inputs.recipe
    stored = await resources.enter_async_context(
        aclosing(StoredEngine(plan.store, {}, inputs.files.vocabulary))
    )
    grader = await resources.enter_async_context(
        open_grader(plan.store, plan.study.datasets[recipe.dataset], 1)
    )
    base = JobModel(plan.study, inputs.training.model, inputs.files, stored).binding(recipe.rollouts.sampling)
    return TASKS[recipe.task](inputs, base, GroupGrader(inputs, grader), **recipe.parameters)
