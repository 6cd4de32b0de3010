"""How large a model is, as far as is known without a network, and the memory that serving it takes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hrbench.base.files import read_json
from hrbench.engines.memory import ServerMemory
from hrbench.engines.vllm.arguments import memory_under
from hrbench.manifests.repositories import known_of
from hrbench.models.spec import ModelSpec

STATE_BYTES = 540
"""The bytes for each channel in the recurrent state of one of Qwen3.5's linear-attention layers."""
LOGIT_BYTES = 40
"""Our allowance of bytes for each token of the vocabulary, while one sequence is sampled."""


@dataclass(frozen=True)
class Size:
    """A model's dimensions. An unknown one is 0, and so adds nothing to an estimate."""

    billions: float = 0
    layers: int = 0
    width: int = 0
    vocabulary: int = 0
    attention_layers: int = 0
    """The number of layers whose cache grows with the context."""
    kv_width: int = 0
    """The number of key-value heads times the size of one head."""
    linear_attention: bool = False
    vision_billions: float = 0
    """The part of `billions` that sees images, which a server loads only with an adapter."""


def size_of(spec: ModelSpec) -> Size:
    if spec.path:
        config = read_config(spec.path)
        stored = sum(file.stat().st_size for file in spec.path.glob("*.safetensors"))
        size = _size(stored / _bytes(config.get("dtype") or config.get("torch_dtype")) / 1e9, config)
        return replace(size, vision_billions=_vision_billions(config.get("vision_config") or {}))
    if known := known_of(str(spec.hub)).get("size"):
        return Size(**known)
    from huggingface_hub.constants import HF_HUB_CACHE

    snapshots = Path(HF_HUB_CACHE).glob(f"models--{str(spec.hub).replace('/', '--')}/snapshots/*")
    config = next(filter(None, map(read_config, sorted(snapshots))), {})
    return _size(spec.billion_parameters or 0, config)


def weights_gb(spec: ModelSpec) -> float:
    return size_of(spec).billions * _bytes(spec.dtype)


def server_memory(spec: ModelSpec, arguments: Iterable[str] = ()) -> ServerMemory:
    """The memory of a model's vLLM server. `arguments` are the study's for `vllm serve`."""
    size, each = size_of(spec), _bytes(spec.dtype)
    recurrent_layers = size.layers - size.attention_layers if size.linear_attention else 0
    memory = ServerMemory(
        weights_gb=max(0, size.billions - size.vision_billions) * each,
        context=spec.context,
        token_gb=2 * size.attention_layers * size.kv_width * each / 1e9,
        state_gb=recurrent_layers * STATE_BYTES * size.width / 1e9,
        sampling_gb=LOGIT_BYTES * size.vocabulary / 1e9,
        stated_gb=spec.memory_gb,
        vision_gb=size.vision_billions * each,
    )
    return memory_under(memory, [*spec.serve_arguments, *arguments])


def serving_gb(spec: ModelSpec) -> float:
    """The GPU memory that serving the model needs, summed over its cards."""
    return spec.gpus * server_memory(spec).card_gb(spec.gpus)


def _bytes(dtype: str | None) -> int:
    return 4 if dtype == "float32" else 2


def read_config(folder: Path) -> dict[str, Any]:
    """The language model's settings, which a model that also sees images keeps one level down."""
    path = folder / "config.json"
    config = read_json(path, "Restore it from a copy.") if path.exists() else {}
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


def _vision_billions(config: dict[str, Any]) -> float:
    """The vision tower's parameters in billions, counting its attention and feed-forward weights."""
    layers, width, inner = (config.get(name) or 0 for name in ("depth", "hidden_size", "intermediate_size"))
    return float(layers * width * (4 * width + 2 * inner) / 1e9)
