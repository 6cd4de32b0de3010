"""Finds the manifest of a served model, beginning with what its server says of it."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from hrbench.base.digests import digest
from hrbench.engines.hosted.host import Host
from hrbench.errors import HaltingError, InputError, nearest
from hrbench.models.discovery.conventions import Fields, usual
from hrbench.models.discovery.replies import Prober
from hrbench.models.files import first_seen
from hrbench.models.weights import cached_digest, weights_digest
from hrbench.store.root import Store

PAGE_SECONDS = 30
PROMPT_ROOM = 4096
"""The tokens of a context that are kept for the prompt, unless that is more than half of it."""
SHARED_SLOTS = 4
"""By default llama.cpp has so many slots, which share one context and all fail if it fills."""
NAME_A_KEY = "Export the key, and name its variable in capitals, as in 'http://host/v1[key=MY_KEY]'."
_ADDRESS = re.compile(
    r"(?P<host>https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)(?P<path>(?:/[\w.~%+-]+)*?)(?:/chat/completions)?/*"
    r"(?:\[(?P<settings>[^\[\]]+)\])?",
    re.IGNORECASE,
)


class Unlisted(HaltingError):
    """A server does not say that it has the model."""


def read_address(name: str) -> Fields | None:
    """The `hosted` fields of `URL[model=NAME,key=VARIABLE]`. No error repeats it, since it may hold a key."""
    if "://" not in name:
        return None
    if not (found := _ADDRESS.fullmatch(name)):
        raise InputError(
            "models: a server is given as http://host:port/v1, with no password, key or query in it, since "
            f"the results record it. {NAME_A_KEY}"
        )
    hosted = {"url": found["host"].lower() + (found["path"] or "/v1")}
    for setting in found["settings"].split(",") if found["settings"] else ():
        if not re.fullmatch(r"\s*(model=\S.*|key=[A-Z][A-Z0-9_]*\s*)", setting):
            raise InputError(f"models: a URL's brackets take model=NAME and key=VARIABLE. {NAME_A_KEY}")
        field, _, value = setting.strip().partition("=")
        hosted[field] = value
    return hosted


def find_served(given: Fields, store: Store, cap: int) -> Fields:
    """The manifest of a server's model. The store keeps its modes for as long as the server says the same."""
    card = _model_card(Host.from_fields({"model": "", **given}))
    hosted = {**given, "model": card["id"], **_known_server(card).get("hosted", {})}
    hosted["stored_as"] = f"{card['id']}@{given['url']}{_weights_mark(given['url'], card)}"
    about = "Its modes were found by asking the server."
    context = next((card[name] for name in usual("context") if type(card.get(name)) is int), 0)
    if slots := card.get("total_slots"):
        if slots == SHARED_SLOTS:
            slots = max(1, min(slots, context // (cap + PROMPT_ROOM)))
            about += f" Its slots may share one context, so it gets its requests {slots} at a time."
            context //= slots
        hosted["concurrency"] = slots
    if context:
        hosted["longest_reply"] = room = context - min(PROMPT_ROOM, context // 2)
        about += f" A request has a context of {context:,} tokens, so a reply is cut at {room:,} at most."
    prober = Prober(Host.from_fields(hosted))
    # In a thread, since a notebook's own has a running event loop.
    with ThreadPoolExecutor(1) as pool:
        modes = first_seen(store.modes_pin(hosted["stored_as"]), lambda: pool.submit(prober.find).result())
    name = PurePosixPath(card["id"]).name.removesuffix(".gguf")
    return {"name": name, "description": about, "hosted": hosted, **modes}


def check_weights(host: Host | None) -> None:
    """Refuses a found manifest that was kept while its server went on to other weights."""
    mark = host and re.search(r"#weights-\w+$", host.stored_as)
    if host and mark and mark[0] != _weights_mark(host.url, _model_card(host)):
        raise HaltingError(
            f"{host.url} serves other weights as {host.model} than when its manifest was found. "
            "Give --models its URL, to find a manifest for these."
        )


def _weights_mark(url: str, card: Fields) -> str:
    told = {name: card[name] for name in usual("weights") if card.get(name)}
    # No server tells that a file was overwritten by one of its size, but on this machine it can be read.
    if urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1"):
        path = Path(str(card.get("model_path") or card.get("root")))
        with suppress(InputError, OSError, ValueError):
            is_gguf = path.suffix == ".gguf" and path.is_file()
            told["files"] = cached_digest(path) if is_gguf else weights_digest(path)
    return f"#weights-{digest(told)[:12]}" if told else ""


def _known_server(card: Fields) -> Any:
    return usual("servers").get(card.get("owned_by"), {})


def _model_card(host: Host) -> Fields:
    """All that the server says of the model, as one flat mapping."""
    card, page = _listed(host), {}
    server, created = _known_server(card), card.get("created")
    # `created` tells weights apart unless it is the present time, as it is at all the known servers.
    if not server and type(created) is int and abs(time.time() - created) < 24 * 3600:
        time.sleep(1)
        card = _listed(host)
    if server or card.get("created") != created:
        card.pop("created", None)
    if "page" in server:
        with suppress(OSError, HTTPException, ValueError):
            page = _page(f"{host.url.rstrip('/').removesuffix('/v1')}/{server['page']}", host)
    return {**page, **page.get("default_generation_settings", {}), **(card.get("meta") or {}), **card}


def _listed(host: Host) -> Fields:
    if fault := host.key_fault():
        raise Unlisted(fault)
    url = host.url.rstrip("/")
    try:
        cards: dict[str, Fields] = {card["id"]: card for card in _page(f"{url}/models", host)["data"]}
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        remedy = "Check the address, which usually ends in /v1, and that the server has finished starting."
        if isinstance(error, HTTPError) and error.code in (401, 403):
            remedy = f"It refuses the key in {host.key}." if host.key else f"It wants a key. {NAME_A_KEY}"
        cause = error if isinstance(error, OSError) else "no list of models"
        raise Unlisted(f"cannot read {url}/models ({cause}). {remedy}") from None
    if host.model not in cards and (host.model or len(cards) != 1):
        raise Unlisted(f"name a model, as in '{url}[model=NAME]'. {nearest(host.model, cards)}")
    return cards[host.model or next(iter(cards))]


def _page(url: str, host: Host) -> Any:
    request = Request(url, headers={"User-Agent": "hrbench"})
    if host.key:
        request.add_unredirected_header("Authorization", f"Bearer {os.environ[host.key].strip()}")
    with urlopen(request, timeout=PAGE_SECONDS) as response:
        return json.load(response)
