"""The code, packages and hardware that made a generation."""

import os
import platform
from importlib.metadata import distributions
from typing import Any

from hrbench.base.child_process import output_of
from hrbench.base.digests import digest
from hrbench.base.files import write_json
from hrbench.base.paths import ROOT
from hrbench.store.root import Store

PACKAGES = {"hrbench", "vllm", "torch", "transformers", "tokenizers", "trl", "peft", "math-verify", "openai"}


def register_machine(store: Store) -> str:
    """Writes this machine's description to the store, and returns its name there."""
    description = environment()
    write_json(store.machine(name := digest(description)[:12]), description)
    return name


def environment() -> dict[str, Any]:
    gpus = output_of("nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader")
    describe = ("git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40")
    return {
        "commit": (output_of(*describe).strip() or None) if (ROOT / ".git").exists() else None,
        "python": platform.python_version(),
        "packages": {name: found.version for name in sorted(PACKAGES) for found in distributions(name=name)},
        "hardware": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "gpus": gpus.strip().splitlines(),
    }
