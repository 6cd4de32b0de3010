import asyncio

import pytest

from hrbench.engines import retrying
from hrbench.engines.hosted.engine import open_hosted
from hrbench.engines.hosted.halt import Halt
from hrbench.engines.hosted.host import Host
from hrbench.engines.hosted.spending import Spending
from hrbench.engines.request import Chat, Request, Sampling
from tests.chat_server import KEY, ChatServer

SAMPLING = Sampling(max_tokens=20)


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Sends requests at once, and gives each one's generation or error, and the server."""
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    monkeypatch.setenv("TEST_KEY", KEY + "\n")

    def ask(script, count=1, *, thinks=None, switch=None, ceiling=None, sampling=SAMPLING, **fields):
        async def run(host):
            chat = Chat(
                ({"role": "user", "content": "2+2?"},),
                switch or {"switch": 1},
                host.omit,
                thinks,
                host.cap_field,
            )
            requests = [Request(host.source, (), sampling, sample=n, chat=chat) for n in range(count)]
            async with open_hosted(
                host, ("<think>", "</think>"), Spending(tmp_path, ceiling), Halt()
            ) as engine:
                return await asyncio.gather(*map(engine.generate, requests), return_exceptions=True)

        with ChatServer(script) as server:
            defaults = {"key": "TEST_KEY", "attempts": 3, "concurrency": 1}
            settings = {name: value for name, value in (defaults | fields).items() if value is not None}
            return asyncio.run(run(Host.from_fields(server.hosted(**settings)))), server

    return ask
