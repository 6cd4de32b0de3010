"""Turns a finished trainer into a checkpoint, once its weights are seen to differ from the base."""

import math
import shutil
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from peft import PeftModel

from hrbench.engines.adapter_check import PROBE
from hrbench.engines.in_process import network_class
from hrbench.errors import RunError
from hrbench.files import sync_folder, write_json
from hrbench.models.files import weights_digest
from hrbench.train.course import Course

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


def base_folder(course: Course) -> Path:
    """A local folder, so that the reference model and vLLM load the same revision as the policy."""
    deployment = course.files.deployment
    if deployment.revision is None:
        return Path(deployment.location)
    patterns = ["*.json", "*.jinja", "*.txt", "*.safetensors"]
    return Path(
        snapshot_download(
            deployment.location, revision=deployment.revision, allow_patterns=patterns, ignore_patterns="*/*"
        )
    )


def finish(trainer: Any, course: Course, folder: Path) -> None:
    weights = folder / "weights"
    trainer.save_model(str(weights))
    if not trainer.is_world_process_zero():
        return
    base, is_adapter = base_folder(course), course.recipe.lora is not None
    if not is_adapter:
        # A server may need files that the trainer does not save, such as an image processor's.
        for path in base.glob("*.json"):
            if not (weights / path.name).exists() and not path.name.endswith(".index.json"):
                shutil.copyfile(path, weights / path.name)
    check_differs(course, base, weights)
    logged = (entry for entry in trainer.state.log_history if "loss" in entry)
    metrics = [
        {name: entry[name] for name in METRICS if math.isfinite(entry.get(name, math.nan))}
        for entry in logged
    ]
    sync_folder(weights)
    write_json(folder / "metrics.json", metrics)
    about = {"model": course.training.model, "method": course.training.method, "recipe": course.recipe.id}
    write_json(
        folder / "checkpoint.json",
        {"digest": weights_digest(weights), "is_adapter": is_adapter, "base": course.files.weights, **about},
    )


@torch.no_grad()
def check_differs(course: Course, base: Path, weights: Path) -> None:
    """Read back from disk, in the precision that it will be served in."""
    dtype = course.files.deployment.dtype
    probe = torch.tensor([course.files.vocabulary.encode(PROBE)])
    network = network_class(str(base)).from_pretrained(base, dtype=dtype)
    before = network(input_ids=probe).logits
    if course.recipe.lora:
        network = PeftModel.from_pretrained(network, weights, torch_device="cpu")
    else:
        network = type(network).from_pretrained(weights, dtype=dtype)
    after = network(input_ids=probe).logits
    if not after.isfinite().all():
        raise RunError(
            "training diverged: the trained model's logits are not numbers. Lower the learning rate."
        )
    if torch.equal(before, after):
        raise RunError(
            "the trained weights give the base model's very logits on a probe prompt, so evaluating them "
            "would measure the base model. Raise the learning rate or train_limit; with GRPO, rewards may "
            "never have differed within a group."
        )
