"""A study in which the twins stand where the paper's models do, with recipes that they can learn from."""

import json
import os
from pathlib import Path

import torch

_PATHS = [Path(__file__).parent / "fsdp_on_cpu", *filter(None, [os.environ.get("PYTHONPATH")])]
ON_CPUS = {
    "PYTHONPATH": os.pathsep.join(map(str, _PATHS)),
    "GLOO_SOCKET_IFNAME": "lo",
    "CUDA_VISIBLE_DEVICES": "",
}
SEVERAL_PROCESSES = {} if torch.cuda.is_available() else ON_CPUS
"""The environment in which FSDP works on this machine."""
SERVER_ARGUMENTS = (
    []
    if torch.cuda.is_available()
    else ["--enforce-eager", "--no-enable-chunked-prefill", "--no-enable-prefix-caching"]
)


def ones(project, id, count):
    """Problems whose answer is 1, which is a taught twin's second choice."""
    path = project.folder / f"{id}.jsonl"
    rows = ({"problem": f"What is {n}/{n}{' ' * n}in {id}?", "answer": "1"} for n in range(1, count + 1))
    path.write_text("\n".join(map(json.dumps, rows)))
    project.manifest("dataset", id, domain="math", path=path, rows=count)


def as_twin(folder, **fields):
    """The overrides of a model's manifest. Random weights write no reasoning, so modes are not checked."""
    small = {"context": 4096, "memory_gb": None, "sampling": {"max_tokens": 48}}
    return {"path": folder, "check_modes": False, **small, **fields}


def small_recipe(processes, **optimiser):
    """The overrides of a recipe."""
    return {
        "dataset": "taught",
        "processes": processes,
        "rollouts": {"samples": 4, "budgets": None, "sampling": {"temperature": 1, "max_tokens": 48}},
        "optimiser": {"learning_rate": 1e-4, "epochs": 1, "warmup": 0, "group_size": 4} | optimiser,
    }


SHORT_PROMPTS = {"prompts": {id: {"user": "{{ problem }}"} for id in ("plain", "choose_depth")}}
"""A twin reads a byte at a time, so the real prompts would take most of a test's time."""
