"""A server that answers at once with long, prepared replies, so that only its client's cost is left.

python instant_server.py TOKENIZER PORT TOKENS
"""

import json
import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from aiohttp import web
from tokenizers import Tokenizer

from hrbench.base.child_process import free_port, start_child

DIFFERENT_REPLIES = 16
REPLY_BYTES = 20_000


def prose(seed: int, length: int) -> str:
    """The manual's words at their own frequencies, in random order, with sums between them."""
    dice = random.Random(seed)
    words = _words()
    pieces = [
        f"${dice.randrange(99)} \\cdot {dice.randrange(99)}$" if dice.random() < 0.03 else word
        for word in dice.choices(words, k=length // 4)
    ]
    return " ".join(pieces)[:length]


@cache
def _words() -> list[str]:
    pages = sorted(Path(__file__).parents[1].glob("docs/*.md"))
    return [word for page in pages for word in page.read_text(encoding="utf-8").split() if word.isalpha()]


def application(tokenizer: Tokenizer, tokens: int) -> web.Application:
    """Replies have that many tokens, or for 0 are 20 KB long."""
    turns = count()

    @cache
    def reply(number: int) -> tuple[str, list[int]]:
        text = prose(number, 8 * tokens or REPLY_BYTES)
        ids = tokenizer.encode(text).ids[: tokens - 1 if tokens else None]
        return tokenizer.decode(ids), [*ids, tokenizer.token_to_id("<|im_end|>")]

    @cache
    def whole(number: int, chat: bool) -> bytes:
        text, ids = reply(number)
        choice = {"message": {"role": "assistant", "content": text}} if chat else {"text": text}
        usage = {"prompt_tokens": 1, "completion_tokens": len(ids), "total_tokens": len(ids) + 1}
        about = {"id": "0", "object": "chat.completion", "created": 0, "model": "benchmark", "usage": usage}
        return json.dumps({"choices": [{"index": 0, "finish_reason": "stop", **choice}], **about}).encode()

    @cache
    def streamed(number: int, interval: int, candidates: int | None) -> list[bytes]:
        """In events of the size that the client asks for, as from a server that is no faster than it."""
        ids, dice, events = reply(number)[1], random.Random(number), []
        for start in range(0, len(ids), interval):
            part = ids[start : start + interval]
            choice: dict[str, Any] = {"text": tokenizer.decode(part), "token_ids": part, "logprobs": None}
            if candidates:
                tops = [{f"token_id:{i}": -9 * dice.random() for i in range(candidates)} for _ in part]
                choice["logprobs"] = {"top_logprobs": tops, "token_logprobs": [-dice.random() for _ in part]}
            choice["finish_reason"] = "stop" if start + interval >= len(ids) else None
            events.append(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        return [*events, b"data: [DONE]\n\n"]

    async def complete(request: web.Request) -> web.StreamResponse:
        body, number = await request.json(), next(turns) % (2 if tokens else DIFFERENT_REPLIES)
        if not body.get("stream"):
            return web.Response(body=whole(number, "messages" in body), content_type="application/json")
        events = streamed(number, body["stream_interval"], body["logprobs"])
        response = web.StreamResponse()
        await response.prepare(request)
        for start in range(0, len(events), 128):
            await response.write(b"".join(events[start : start + 128]))
        return response

    async def models(request: web.Request) -> web.Response:
        return web.json_response({"data": [{"id": "benchmark"}]})

    app = web.Application()
    app.router.add_get("/v1/models", models)
    app.router.add_post("/v1/completions", complete)
    app.router.add_post("/v1/chat/completions", complete)
    return app


@contextmanager
def instant_server(model: Path, tokens: int = 0) -> Iterator[str]:
    """Gives its address."""
    port = free_port()
    with start_child(
        [sys.executable, __file__, str(model / "tokenizer.json"), str(port), str(tokens)], {}
    ) as server:
        url = f"http://127.0.0.1:{port}/v1"
        while server.poll() is None:
            try:
                urlopen(f"{url}/models").close()
                break
            except OSError:
                time.sleep(0.1)
        yield url


if __name__ == "__main__":
    app = application(Tokenizer.from_file(sys.argv[1]), int(sys.argv[3]))
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[2]), print=None, backlog=1024)
