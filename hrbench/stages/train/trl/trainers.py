"""Sets up TRL's trainers. They get token ids, since a chat template would rewrite the reasoning."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from datasets import Dataset
from huggingface_hub import constants as hub_settings
from peft import LoraConfig, PeftModel
from transformers import AutoTokenizer, PrinterCallback, set_seed
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from hrbench.engines.transformers.engine import network_class
from hrbench.errors import RunError
from hrbench.stages.train.examples import Example
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.trl import patches
from hrbench.stages.train.trl.callbacks import MarkSaved, ReportProgress
from hrbench.stages.train.trl.reference_check import check_first_losses
from hrbench.stages.train.trl.saving import base_folder
from hrbench.stages.train.trl.trainer_arguments import loading_dtype, trainer_settings

log = logging.getLogger(__name__)

IGNORED = -100
"""The label of a token that is read and not learned."""


class TokenDPOTrainer(DPOTrainer):  # type: ignore[misc]
    def _prepare_dataset(self, dataset: Dataset, *_: Any) -> Dataset:
        return dataset

    def compute_loss(self, model: Any, inputs: Any, *more: Any, **options: Any) -> Any:
        loss = super().compute_loss(model, inputs, *more, **options)
        if self.state.global_step == 0:
            tokens = 2 * inputs["completion_mask"].sum(dim=1).max()
            losses, lengths = (
                self.accelerator.gather(each.detach()[None]).tolist() for each in (loss, tokens)
            )
            check_first_losses(losses, lengths, self.beta)
        return loss


def build_trainer(inputs: TrainingInputs, examples: Sequence[Example], stack: ExitStack) -> Any:
    # TRL's trainers would report their use to the hub.
    hub_settings.HF_HUB_DISABLE_TELEMETRY = True
    set_seed(inputs.recipe.seed)
    trainer = _trainer(inputs, examples, stack)
    if inputs.recipe.sharded:
        # On CPUs accelerate passes over the request for FSDP without a word.
        if trainer.accelerator.distributed_type != "FSDP":
            raise RunError("fsdp: needs GPUs. Set it to false to train with several processes on a CPU.")
        patches.average_head_gradient(trainer.model)
    if inputs.recipe.processes > 1:
        freeze_vision_tower(trainer.model)
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(MarkSaved(trainer.accelerator))
    trainer.add_callback(ReportProgress(inputs.job.label))
    if trainer.is_world_process_zero():
        log.info("%s: %s", inputs.job.label, _describe(trainer))
    return trainer


def freeze_vision_tower(network: Any) -> None:
    """Freezes the vision tower, which gets no gradient from text and so would stall DDP or break FSDP."""
    for name, parameter in network.named_parameters():
        if ".visual." in name:
            parameter.requires_grad_(False)


def _trainer(inputs: TrainingInputs, examples: Sequence[Example], stack: ExitStack) -> Any:
    recipe, parts = inputs.recipe, _parts(inputs)
    if recipe.algorithm == "grpo":
        # TRL's GRPO trainer imports vLLM where that is installed.
        from hrbench.stages.train.trl.grpo import build_grpo

        return build_grpo(inputs, examples, parts, stack)
    settings = trainer_settings(inputs, len(examples), recipe.optimiser.examples)
    if recipe.algorithm == "sft":
        config = SFTConfig(**settings, max_length=None, dataset_kwargs={"skip_prepare_dataset": True})
        trainer = SFTTrainer(
            **parts, args=config, train_dataset=Dataset.from_list(list(map(sft_row, examples)))
        )
        # The loss is the mean over a step's tokens. Qwen3.5 declines their count, which TRL's loss takes all
        # the same, and would get a mean of its batches' means, which depends on how the step is split.
        trainer.model_accepts_loss_kwargs = True
        return trainer
    config = DPOConfig(**settings, max_length=None, beta=recipe.optimiser.beta)
    with patches.broadcasting_reference(DPOTrainer.__module__):
        return TokenDPOTrainer(
            **parts, args=config, train_dataset=Dataset.from_list(list(map(dpo_row, examples)))
        )


def _describe(trainer: Any) -> str:
    settings = trainer.args
    return (
        f"training on {settings.world_size} x {settings.device.type}"
        f"{' under FSDP' if trainer.is_fsdp_enabled else ''}, each on "
        f"{settings.gradient_accumulation_steps} x {settings.per_device_train_batch_size} examples a step"
        f"{', sampling from vLLM' if getattr(trainer, 'use_vllm', False) else ''}"
    )


def sft_row(example: Example) -> dict[str, list[int]]:
    assert example.chosen
    return {
        "input_ids": [*example.prompt, *example.chosen],
        "labels": [*[IGNORED] * len(example.prompt), *example.chosen],
    }


def dpo_row(example: Example) -> dict[str, list[int]]:
    assert example.chosen and example.rejected
    return {
        "prompt_ids": list(example.prompt),
        "chosen_ids": list(example.chosen),
        "rejected_ids": list(example.rejected),
    }


def _parts(inputs: TrainingInputs) -> dict[str, Any]:
    base, lora = str(base_folder(inputs)), inputs.recipe.lora
    parts: dict[str, Any] = {"model": base, "processing_class": AutoTokenizer.from_pretrained(base)}
    if earlier := inputs.start:
        if not lora:
            return parts | {"model": str(earlier.weights)}
        network = network_class(base).from_pretrained(base, dtype=loading_dtype(inputs))
        return parts | {"model": PeftModel.from_pretrained(network, earlier.weights, is_trainable=True)}
    if lora:
        modules = lora.modules if isinstance(lora.modules, str) else list(lora.modules)
        parts["peft_config"] = LoraConfig(
            task_type="CAUSAL_LM", r=lora.rank, lora_alpha=lora.alpha, target_modules=modules
        )
    return parts
