"""What a model's small files say: its identity, its vocabulary and its chat template."""

import json
from dataclasses import dataclass
from datetime import date
from itertools import combinations
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from hrbench.base.digests import digest, file_digest
from hrbench.base.files import read_text, write_json
from hrbench.data.hub import fetch
from hrbench.engines.spec import Deployment
from hrbench.engines.vocabulary import Vocabulary
from hrbench.errors import InputError
from hrbench.manifests.repositories import pinned_commit
from hrbench.models.modes import Mode
from hrbench.models.spec import ModelSpec
from hrbench.models.template import ChatTemplate
from hrbench.store.root import Store

SMALL_FILES = ["config.json", "generation_config.json", "tokenizer*.json", "chat_template.jinja"]
_USER = {"role": "user", "content": "What is 2+2?"}
PROBES = ([_USER], [{"role": "system", "content": "Be exact."}, _USER])


@dataclass(frozen=True)
class ModelFiles:
    weights: str
    """The weights' name in the store: `repository@commit`, or the digest of local files."""
    deployment: Deployment
    vocabulary: Vocabulary
    template: ChatTemplate


def open_model(spec: ModelSpec, store: Store) -> ModelFiles:
    """Download no weights, and refuse a model whose modes do not switch anything."""
    if spec.path:
        folder, location, revision, weights = spec.path, str(spec.path), None, weights_digest(spec.path)
    else:
        location = str(spec.hub)
        folder = _snapshot(spec, location, store)
        revision, weights = folder.name, f"{location}@{folder.name}"
    settings = _json(folder / "tokenizer_config.json")
    special = {
        name: token["content"] if isinstance(token, dict) else token
        for name, token in settings.items()
        if name.endswith("_token") and isinstance(token, str | dict)
    }
    file = folder / "chat_template.jinja"
    source = read_text(file) if file.exists() else settings.get("chat_template")
    if not isinstance(source, str):
        raise InputError(f"model {spec.id}: {location} has no chat template.")
    template = ChatTemplate(source, special, date.fromisoformat(spec.date), f"model {spec.id}")
    check_modes(spec, template)
    deployment = Deployment(
        location, revision, spec.dtype, spec.context, spec.gpus, {}, spec.served_as, spec.serve_arguments
    )
    return ModelFiles(weights, deployment, _vocabulary(spec, folder, special.get("eos_token")), template)


def check_modes(spec: ModelSpec, template: ChatTemplate) -> None:
    """A template ignores an argument that it does not know, and every mode would then be the same."""
    modes = [Mode(name) for name in spec.modes] + ([Mode.within(1024)] if spec.budget.argument else [])
    for messages in PROBES:
        prompts = {mode: template.render(messages, spec.arguments(mode)) for mode in modes}
        for one, other in combinations(modes, 2):
            if prompts[one] == prompts[other]:
                raise InputError(
                    f"model {spec.id}: modes: '{one}' ({dict(spec.arguments(one))}) and '{other}' "
                    f"({dict(spec.arguments(other))}) give the same prompt. Look in the model's chat "
                    "template for the argument that switches them."
                )


def weights_digest(folder: Path) -> str:
    files = sorted(folder.glob("*.safetensors"))
    if not files:
        raise InputError(f"{folder}: no model here (no *.safetensors file).")
    configs = [path for name in ("config.json", "adapter_config.json") if (path := folder / name).exists()]
    return "sha256:" + digest({path.name: file_digest(path) for path in [*files, *configs]})


def _snapshot(spec: ModelSpec, repository: str, store: Store) -> Path:
    """The first commit that a store sees stays its own, or an edit to a model card would void it."""
    pin = store.revision_pin(f"{repository}@{spec.revision or 'main'}")
    commit = _json(pin).get("commit") or spec.revision or pinned_commit(repository)
    folder = fetch("model", spec.id, repository, commit, SMALL_FILES)
    if not pin.exists():
        write_json(pin, {"commit": folder.name})
    return folder


def _vocabulary(spec: ModelSpec, folder: Path, eos_token: str | None) -> Vocabulary:
    tokenizer = Tokenizer.from_str(read_text(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    listed = _json(folder / "generation_config.json").get("eos_token_id")
    ends = set(listed if isinstance(listed, list) else [] if listed is None else [listed])
    for token in [*spec.end_tokens, *filter(None, [eos_token])]:
        if (token_id := tokenizer.token_to_id(token)) is None:
            raise InputError(f"model {spec.id}: end_tokens: {token!r} is not one token of its vocabulary.")
        ends.add(token_id)
    return Vocabulary(tokenizer, frozenset(ends))


def _json(path: Path) -> dict[str, Any]:
    return json.loads(read_text(path)) if path.exists() else {}
