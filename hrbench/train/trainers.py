"""Sets up TRL's trainers. They get token ids, since a chat template would rewrite the reasoning."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from huggingface_hub import constants as hub_settings
from peft import LoraConfig, PeftModel
from transformers import AutoTokenizer, PrinterCallback, set_seed
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from hrbench.engines.in_process import network_class
from hrbench.errors import RunError
from hrbench.store.checkpoint import Checkpoint
from hrbench.train.course import Course
from hrbench.train.lessons import Lesson
from hrbench.train.resuming import MarkSaved, ReportProgress
from hrbench.train.saving import base_folder

IGNORED = -100
"""The label of a token that is read and not learned."""


class TokenDPOTrainer(DPOTrainer):  # type: ignore[misc]
    def _prepare_dataset(self, dataset: Dataset, *_: Any) -> Dataset:
        return dataset


def build_trainer(course: Course, lessons: Sequence[Lesson], folder: Path, stack: ExitStack) -> Any:
    recipe = course.recipe
    if recipe.processes > 1 and recipe.fsdp and not torch.cuda.is_available():
        raise RunError("fsdp: needs GPUs. Set it to false to train with several processes on a CPU.")
    # TRL's trainers would report their use to the hub.
    hub_settings.HF_HUB_DISABLE_TELEMETRY = True
    set_seed(recipe.seed)
    settings, parts = _settings(course, folder), _parts(course)
    match recipe.algorithm:
        case "sft":
            config = SFTConfig(**settings, max_length=None, dataset_kwargs={"skip_prepare_dataset": True})
            trainer = SFTTrainer(
                **parts, args=config, train_dataset=Dataset.from_list(list(map(sft_row, lessons)))
            )
        case "dpo":
            config = DPOConfig(**settings, max_length=None, beta=recipe.optimiser.beta)
            trainer = TokenDPOTrainer(
                **parts, args=config, train_dataset=Dataset.from_list(list(map(dpo_row, lessons)))
            )
        case _:
            from hrbench.train.grpo import (
                build_grpo,
            )  # TRL's GRPO trainer imports vLLM where that is installed.

            trainer = build_grpo(course, lessons, settings, parts, stack)
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(MarkSaved(trainer.accelerator))
    trainer.add_callback(ReportProgress(course.job.label))
    return trainer


def sft_row(lesson: Lesson) -> dict[str, list[int]]:
    assert lesson.chosen
    return {
        "input_ids": [*lesson.prompt, *lesson.chosen],
        "labels": [*[IGNORED] * len(lesson.prompt), *lesson.chosen],
    }


def dpo_row(lesson: Lesson) -> dict[str, list[int]]:
    assert lesson.chosen and lesson.rejected
    return {
        "prompt_ids": list(lesson.prompt),
        "chosen_ids": list(lesson.chosen),
        "rejected_ids": list(lesson.rejected),
    }


def _settings(course: Course, folder: Path) -> dict[str, Any]:
    recipe, optimiser, on_gpu = course.recipe, course.recipe.optimiser, torch.cuda.is_available()
    return {
        "output_dir": str(folder),
        "seed": recipe.seed,
        "learning_rate": optimiser.learning_rate,
        "num_train_epochs": optimiser.epochs,
        "per_device_train_batch_size": optimiser.batch_size,
        "gradient_accumulation_steps": optimiser.accumulation,
        "warmup_steps": optimiser.warmup,
        "weight_decay": optimiser.weight_decay,
        "lr_scheduler_type": optimiser.schedule,
        "use_cpu": not on_gpu,
        "bf16": on_gpu,
        "gradient_checkpointing": on_gpu,
        "logging_steps": 1,
        # Left on, the trainer logs a loss that is not a number as the mean of the earlier ones.
        "logging_nan_inf_filter": False,
        "save_steps": recipe.save_steps,
        # The one before the newest stays, in case a kill tears the newest.
        "save_total_limit": 2,
        "report_to": "none",
        "disable_tqdm": True,
        "model_init_kwargs": {"dtype": _dtype(course)},
    }


def _parts(course: Course) -> dict[str, Any]:
    base, lora = str(base_folder(course)), course.recipe.lora
    parts: dict[str, Any] = {"model": base, "processing_class": AutoTokenizer.from_pretrained(base)}
    if course.earlier:
        earlier = Checkpoint.find(course.earlier.folder)
        assert earlier
        if not lora:
            return parts | {"model": str(earlier.weights)}
        network = network_class(base).from_pretrained(base, dtype=_dtype(course))
        return parts | {"model": PeftModel.from_pretrained(network, earlier.weights, is_trainable=True)}
    if lora:
        modules = lora.modules if isinstance(lora.modules, str) else list(lora.modules)
        parts["peft_config"] = LoraConfig(
            task_type="CAUSAL_LM", r=lora.rank, lora_alpha=lora.alpha, target_modules=modules
        )
    return parts


def _dtype(course: Course) -> str:
    """Weights that learn are kept in float32, since bfloat16 would round a step of 1e-6 away."""
    return course.files.deployment.dtype if course.recipe.lora and torch.cuda.is_available() else "float32"
