"""How large a model is, as far as is known without a network, and the memory that serving it takes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrbench.base.files import read_text
from hrbench.errors import InputError
from hrbench.manifests.repositories import known_of
from hrbench.models.spec import ModelSpec

SERVER_MARGIN = 1.15
"""Our allowance for a server's activations, in proportion to the weights."""
SERVER_SHARE = 0.92
"""The part of a card that vLLM uses."""
SEQUENCES = 256
STATE_BYTES = 512
"""With linear attention, vLLM also wants a block of cache for each sequence that it may run. A block holds a
recurrent state for each attention layer, and one of Qwen3.5's takes this much for each channel."""


@dataclass(frozen=True)
class Size:
    """What is not known is 0, and so adds nothing to an estimate."""

    billions: float = 0
    layers: int = 0
    width: int = 0
    vocabulary: int = 0
    attention_layers: int = 0
    """Those whose cache grows with the context."""
    kv_width: int = 0
    """Key-value heads times the size of one."""
    linear_attention: bool = False


def size_of(spec: ModelSpec) -> Size:
    if spec.path:
        config = _config(spec.path)
        stored = sum(file.stat().st_size for file in spec.path.glob("*.safetensors"))
        return _size(stored / _bytes(config.get("dtype") or config.get("torch_dtype")) / 1e9, config)
    if known := known_of(str(spec.hub)).get("size"):
        return Size(**known)
    config = next(filter(None, map(_config, snapshots(spec))), {})
    return _size(spec.billion_parameters or 0, config)


def snapshots(spec: ModelSpec) -> list[Path]:
    """The folders of this machine's hub cache that hold any of a model's files."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return sorted(Path(HF_HUB_CACHE).glob(f"models--{str(spec.hub).replace('/', '--')}/snapshots/*"))


def weights_gb(spec: ModelSpec) -> float:
    return size_of(spec).billions * _bytes(spec.dtype)


def serving_gb(spec: ModelSpec) -> float:
    """Over all its cards. vLLM does not start unless its cache holds one sequence of the whole context."""
    if spec.memory_gb is not None:
        return spec.memory_gb
    size = size_of(spec)
    cache = 2 * size.attention_layers * size.kv_width * _bytes(spec.dtype) * spec.context / 1e9
    if size.linear_attention:
        cache = max(cache, SEQUENCES * size.attention_layers * STATE_BYTES * size.width / 1e9)
    return (SERVER_MARGIN * weights_gb(spec) + cache) / SERVER_SHARE


def _bytes(dtype: str | None) -> int:
    return 4 if dtype == "float32" else 2


def _config(folder: Path) -> dict[str, Any]:
    """The language model's settings, which a model that also sees images keeps one level down."""
    if not (path := folder / "config.json").exists():
        return {}
    try:
        config: dict[str, Any] = json.loads(read_text(path))
    except ValueError as error:
        raise InputError(f"{path}: not JSON: {error}.") from None
    return {**config, **(config.get("text_config") or {})}


def _size(billions: float, config: dict[str, Any]) -> Size:
    layers, width = config.get("num_hidden_layers", 0), config.get("hidden_size", 0)
    heads, kinds = config.get("num_attention_heads", 1), config.get("layer_types")
    return Size(
        billions,
        layers,
        width,
        config.get("vocab_size", 0),
        kinds.count("full_attention") if kinds else layers,
        (config.get("num_key_value_heads") or heads) * (config.get("head_dim") or width // heads),
        "linear_attention" in (kinds or ()),
    )
