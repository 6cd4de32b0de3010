"""A user's arguments for `vllm serve`: what they set, and which can change a reply."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hrbench.base.digests import file_digest
from hrbench.engines.memory import ServerMemory
from hrbench.manifests.reading import read_yaml

SHORT = {
    "q": "quantization",
    "tp": "tensor-parallel-size",
    "pp": "pipeline-parallel-size",
    "cc": "compilation-config",
}
HARMLESS = {
    "They place or batch the work, which changes no more than rounding, as another GPU does": """
        async-scheduling attention-backend block-size cascade-attn chunked-prefill compilation-config
        cpu-offload-gb cudagraph-* custom-all-reduce data-parallel-* device device-* distributed-* dp
        enforce-eager ep expert-parallel flashinfer-autotune fully-sharded-loras gdn-prefill-backend
        gpu-memory-utilization hybrid-kv-cache-manager kv-cache-memory-bytes long-prefill-token-threshold
        lora mamba-block-size mamba-cache-mode master-* max-cpu-loras max-cudagraph-capture-size
        max-lora-rank max-loras max-num-* max-seq-len-to-capture nnodes node-rank num-gpu-blocks-override
        numa-* O O0 O1 O2 O3 optimization-level performance-mode pipeline-parallel-size prefix-cach*
        scheduling-policy sleep-mode swap-space tensor-parallel-size""",
    "They decide whether a request is answered, and not how": """
        allow-* allowed-* api-* download-dir frontend-multiprocessing hf-token host max-logprobs
        max-model-len max-parallel-loading-workers port root-path safetensors-* served-model-name
        shutdown-timeout ssl-* trust-remote-code""",
    "They are about logs": "access-log-* log-* logging-* max-log-len otlp-* use-tqdm-on-load uvicorn-*",
    "A request brings its own seed and token ids, and no image": """
        auto-tool-choice chat-template* default-chat-template-kwargs language-model-only
        limit-mm-per-prompt mm-* reasoning-parser seed skip-mm-profiling stream-interval
        tool-call-parser""",
}
"""The arguments that cannot change a reply, by reason, without a leading no-, enable- or disable-."""
_HARMLESS = re.compile("|".join(" ".join(HARMLESS.values()).split()).replace("*", ".*"))


def deciding(arguments: Iterable[str]) -> dict[str, list[str]]:
    """The arguments that can change a reply, by normalised name. A file's digest replaces its path."""
    return {
        name: [file_digest(Path(value)) if os.path.isfile(value) else value for value in values]  # noqa: PTH113
        for name, values in _by_name(arguments).items()
        if (name or values)
        and not _HARMLESS.fullmatch(re.sub(r"^(no-)?(enable-|disable-)?", "", name.partition(".")[0]))
    }


def chosen(arguments: Iterable[str]) -> dict[str, str]:
    """The value of each option that the arguments or their --config set. Switches lose their no-."""
    options = {name.removeprefix("no-"): " ".join(values) for name, values in _by_name(arguments).items()}
    filed = read_yaml(Path(options["config"])) if options.get("config") else None
    filed = filed if isinstance(filed, dict) else {}
    return {str(name).replace("_", "-"): str(value) for name, value in filed.items()} | options


def memory_under(memory: ServerMemory, arguments: Iterable[str]) -> ServerMemory:
    """The memory estimate with any memory share and context length that the arguments set."""
    options = chosen(arguments)
    with suppress(KeyError, ValueError):
        memory = replace(memory, share=float(options["gpu-memory-utilization"]))
    with suppress(KeyError, ValueError):
        memory = replace(memory, context=int(options["max-model-len"]))
    return memory


def _by_name(arguments: Iterable[str]) -> dict[str, list[str]]:
    options: dict[str, list[str]] = {}
    values = options[""] = []
    for word in arguments:
        if re.match(r"--?[A-Za-z]", word):
            name, *values = word.lstrip("-").split("=", 1)
            options[SHORT.get(name, name).replace("_", "-")] = values
        else:
            values.append(word)
    return options
