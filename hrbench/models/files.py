"""What a model's small files say: its identity, its vocabulary and its chat template."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from hrbench.base.digests import digest, file_digest
from hrbench.base.files import read_json, read_text, write_json
from hrbench.data.hub import fetch
from hrbench.engines.spec import Deployment
from hrbench.engines.vocabulary import Vocabulary
from hrbench.errors import InputError
from hrbench.manifests.repositories import pinned_commit
from hrbench.models.modes import Mode
from hrbench.models.size import server_memory
from hrbench.models.spec import ModelSpec
from hrbench.models.template import ChatTemplate
from hrbench.models.weights import weights_digest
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
    settings: Mapping[str, Any] = field(default_factory=dict)
    """End tokens other than the default ones. They enter the cache key, and few models have any."""


def open_model(spec: ModelSpec, store: Store) -> ModelFiles:
    """Reads a model's small files, without its weights. Refuses a model whose modes switch nothing."""
    folder, location = small_files(spec, store), str(spec.path or spec.hub)
    revision = None if spec.path else folder.name
    weights = f"{location}@{revision}" if revision else weights_digest(folder)
    settings = read_settings(folder / "tokenizer_config.json")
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
    check_template(spec, template)
    deployment = Deployment(
        location,
        revision,
        spec.dtype,
        spec.context,
        spec.gpus,
        {},
        spec.served_as,
        spec.serve_arguments,
        server_memory(spec),
    )
    tokenizer = Tokenizer.from_str(read_text(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    listed = read_settings(folder / "generation_config.json").get("eos_token_id")
    own = set(listed if isinstance(listed, list) else [] if listed is None else [listed])
    own |= _token_ids(spec, tokenizer, filter(None, [special.get("eos_token")]))
    ends = own | _token_ids(spec, tokenizer, spec.end_tokens)
    added = spec.added_end_tokens and ends != own
    # The digest of local weights does not cover the files that list their end tokens.
    listing = {"end_ids": sorted(own)}
    edited = spec.path and first_seen(store.end_tokens_pin(weights), lambda: listing) != listing
    vocabulary = Vocabulary(tokenizer, frozenset(ends))
    return ModelFiles(
        weights, deployment, vocabulary, template, {"end_ids": sorted(ends)} if added or edited else {}
    )


def check_template(spec: ModelSpec, template: ChatTemplate) -> None:
    """Refuses modes that render the same prompt, since a template ignores unknown arguments."""
    modes = [Mode(name) for name in spec.modes] + ([Mode.within(1024)] if spec.budget.argument else [])
    for messages in PROBES:
        prompts = {mode: spec.render(template, messages, mode) for mode in modes}
        for one, other in combinations(modes, 2):
            if prompts[one] == prompts[other]:
                raise InputError(
                    f"model {spec.id}: modes: '{one}' ({spec.describe(one)}) and '{other}' "
                    f"({spec.describe(other)}) give the same prompt. Look in the model's chat "
                    "template for the argument that switches them."
                )


def files_digest(folder: Path) -> str:
    """The digest of every file that `open_model` and the engines read in a model's folder."""
    small = {path.name: file_digest(path) for pattern in SMALL_FILES for path in folder.glob(pattern)}
    return digest([weights_digest(folder), small])


def small_files(spec: ModelSpec, store: Store) -> Path:
    """A model's folder, which for the hub's has only its small files for certain."""
    if spec.path:
        return spec.path
    folder = fetch("model", spec.id, str(spec.hub), commit_of(spec, store), SMALL_FILES)
    first_seen(store.revision_pin(str(spec.hub), spec.revision), lambda: {"commit": folder.name})
    return folder


def commit_of(spec: ModelSpec, store: Store) -> str | None:
    """The revision to fetch. It is the commit that the store first saw, so that later ones void nothing."""
    seen = read_settings(store.revision_pin(str(spec.hub), spec.revision)).get("commit")
    return seen or spec.revision or pinned_commit(str(spec.hub))


def _token_ids(spec: ModelSpec, tokenizer: Tokenizer, tokens: Iterable[str]) -> set[int]:
    ids = {token: tokenizer.token_to_id(token) for token in tokens}
    if unknown := [token for token, id in ids.items() if id is None]:
        raise InputError(f"model {spec.id}: end_tokens: {unknown[0]!r} is not one token of its vocabulary.")
    return {id for id in ids.values() if id is not None}


def first_seen(pin: Path, find: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """What the store keeps in a pin. Only the first call finds it and writes it there."""
    if not pin.exists():
        write_json(pin, find())
    return read_settings(pin)


def read_settings(path: Path) -> dict[str, Any]:
    return read_json(path, "Restore it from a copy, or delete it.") if path.exists() else {}
