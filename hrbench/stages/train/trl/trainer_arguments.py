"""A recipe as the arguments that all of TRL's trainers take."""

import math
from typing import Any

import torch

from hrbench.stages.train.inputs import TrainingInputs


def trainer_settings(inputs: TrainingInputs, examples: int, per_step: int) -> dict[str, Any]:
    """TRL's arguments for an epoch of `examples`, of which each process takes `per_step` in a step."""
    recipe, optimiser, on_gpu = inputs.recipe, inputs.recipe.optimiser, torch.cuda.is_available()
    batch_size = inputs.footprint.batch_size(per_step)
    steps = math.ceil(optimiser.epochs * math.ceil(examples / (per_step * recipe.processes)))
    return {
        "output_dir": str(inputs.trainer_folder),
        "seed": recipe.seed,
        "learning_rate": optimiser.learning_rate,
        "num_train_epochs": optimiser.epochs,
        "per_device_train_batch_size": batch_size,
        "gradient_accumulation_steps": per_step // batch_size,
        # A warm-up starts at a rate of 0, so a trial of one step would learn nothing.
        "warmup_steps": optimiser.warmup if steps > 1 else 0,
        "weight_decay": optimiser.weight_decay,
        "lr_scheduler_type": optimiser.schedule,
        "use_cpu": not on_gpu,
        "bf16": mixed_precision(),
        "gradient_checkpointing": on_gpu,
        # Otherwise every process keeps the whole gradient while a step's batches add up.
        "accelerator_config": {"gradient_accumulation_kwargs": {"sync_each_batch": recipe.sharded}},
        # In GRPO the processes wait for whichever draws the longest rollouts. The default is half an hour.
        "ddp_timeout": 4 * 3600,
        "logging_steps": 1,
        # Left on, the trainer logs a loss that is not a number as the mean of the earlier ones.
        "logging_nan_inf_filter": False,
        "save_steps": recipe.save_steps,
        "report_to": "none",
        "disable_tqdm": True,
        # By default each FSDP process would spread a copy of the reference over all the cards.
        "model_init_kwargs": {"dtype": loading_dtype(inputs)}
        | ({"device_map": None} if recipe.sharded else {}),
    }


def mixed_precision() -> bool:
    return bool(torch.cuda.is_available())


def loading_dtype(inputs: TrainingInputs) -> str:
    """The dtype to load weights in. Trained ones need float32, as bfloat16 rounds a step of 1e-6 away.

    Under FSDP with mixed precision, accelerate raises them to float32, and leaves the reference as it is.
    """
    stays_small = mixed_precision() and (inputs.recipe.lora or inputs.recipe.sharded)
    return inputs.files.deployment.dtype if stays_small else "float32"
