"""Turns a finished trainer into a checkpoint, once its weights are seen to differ from their start."""

import math
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from hrbench.base.files import sync_folder
from hrbench.data.hub import fetch
from hrbench.engines.adapter_check import PROBE
from hrbench.engines.transformers.engine import load_network
from hrbench.errors import RunError
from hrbench.models.weights import weights_digest
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.store.checkpoint import Metrics, earned_nothing

LEAST_RATE = 1e-9
"""The smallest learning rate whose steps float32 does not round away."""
METRICS = (
    "step",
    "epoch",
    "loss",
    "learning_rate",
    "grad_norm",
    "reward",
    "kl",
    "rewards/margins",
    "rewards/accuracies",
    "completions/mean_length",
)


def base_folder(inputs: TrainingInputs) -> Path:
    """The base model's local folder, so that the policy, the reference and vLLM load one revision."""
    deployment = inputs.files.deployment
    if deployment.revision is None:
        return Path(deployment.location)
    patterns = ["*.json", "*.jinja", "*.txt", "*.safetensors"]
    return fetch("model", inputs.training.model, deployment.location, deployment.revision, patterns, "*/*")


def finish(trainer: Any, inputs: TrainingInputs) -> None:
    weights, is_adapter = inputs.folder / "weights", inputs.recipe.lora is not None
    # Under FSDP every process takes part in this, and the first gets the result.
    state = trainer.accelerator.get_state_dict(trainer.model)
    if not trainer.is_world_process_zero():
        return
    network = trainer.accelerator.unwrap_model(trainer.model)
    trainer.processing_class.save_pretrained(weights)
    if is_adapter:
        network.save_pretrained(weights, state_dict=state)
    else:
        _save_whole(network, state, inputs, weights)
    del state
    logged = (entry for entry in trainer.state.log_history if "loss" in entry)
    metrics = [
        {name: entry[name] for name in METRICS if math.isfinite(entry.get(name, math.nan))}
        for entry in logged
    ]
    check_differs(inputs, weights, metrics)
    sync_folder(weights)
    inputs.write_checkpoint(metrics, digest=weights_digest(weights), is_adapter=is_adapter)


def _save_whole(network: Any, state: dict[str, torch.Tensor], inputs: TrainingInputs, weights: Path) -> None:
    """Saves full weights in the precision that they are served in, which for bfloat16 halves their size."""
    dtype = inputs.files.deployment.dtype
    for name in network.all_tied_weights_keys:
        state.pop(name, None)
    for name, tensor in state.items():
        if tensor.is_floating_point():
            state[name] = tensor.to("cpu", getattr(torch, dtype))
    network.save_pretrained(weights, state_dict=state)
    # transformers takes the precision from the weights that it holds, and not from those that it is given.
    network.config.dtype = network.config.get_text_config().dtype = getattr(torch, dtype)
    network.config.save_pretrained(weights)
    # A server may need files that transformers does not save, such as an image processor's.
    for path in base_folder(inputs).glob("*.json"):
        if not (weights / path.name).exists() and not path.name.endswith(".index.json"):
            shutil.copyfile(path, weights / path.name)


def check_differs(inputs: TrainingInputs, weights: Path, metrics: Metrics) -> None:
    """Checks that the saved weights, loaded as an engine loads them, give other logits than the start."""
    start = inputs.start
    before, after = _probe(inputs, start.weights if start else None), _probe(inputs, weights)
    if not after.isfinite().all():
        raise RunError(
            "training diverged: the trained model's logits are not numbers. Lower the learning rate."
        )
    if torch.equal(before, after) and not _trial_was_too_short(inputs, metrics):
        name = f"the {inputs.recipe.after} checkpoint" if start else "the base model"
        raise RunError(
            f"the trained weights give {name}'s very logits on a probe prompt, so evaluating them "
            f"would measure {name}. Raise the learning rate or train_limit; with GRPO, rewards may "
            "never have differed within a group."
        )


def _trial_was_too_short(inputs: TrainingInputs, metrics: Metrics) -> bool:
    """True if a trial earned no reward, as when ADR's first stage was too short to teach its format.

    That is no fault of the recipe, so the trial goes on, and its runs are flagged.
    """
    is_trial = bool(inputs.earlier and inputs.plan.study.train_limit)
    return is_trial and earned_nothing(metrics) and inputs.recipe.optimiser.learning_rate >= LEAST_RATE


@torch.no_grad()
def _probe(inputs: TrainingInputs, weights: Path | None) -> Any:
    """The logits of trained weights, or of the base model."""
    deployment = replace(inputs.files.deployment, location=str(base_folder(inputs)), revision=None)
    if weights and inputs.recipe.lora:
        deployment = replace(deployment, adapters={"trained": weights})
    elif weights:
        deployment = replace(deployment, location=str(weights))
    network = load_network(deployment)
    probe = torch.tensor([inputs.files.vocabulary.encode(PROBE)], device=network.device)
    return network(input_ids=probe).logits.cpu()
