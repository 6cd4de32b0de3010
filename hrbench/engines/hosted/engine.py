"""The `hosted` engine: any OpenAI-compatible chat API."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import openai

from hrbench.engines.hosted.chat_stream import ChatStream, ErrorEvent
from hrbench.engines.hosted.errors import host_error, retry_after
from hrbench.engines.hosted.host import Host
from hrbench.engines.hosted.mode_check import ModeCheck
from hrbench.engines.hosted.spending import Spending
from hrbench.engines.request import Chat, Generation, Request
from hrbench.engines.retrying import PassingError, retrying
from hrbench.errors import HaltingError, RunError

SHOWN_CHARACTERS = 700


class HostedEngine:
    def __init__(
        self, client: openai.AsyncOpenAI, host: Host, markers: tuple[str, str], spending: Spending
    ) -> None:
        self._client = client
        self._host = host
        self._modes = ModeCheck(markers)
        self._spending = spending
        self._slots = asyncio.Semaphore(host.concurrency)
        self._not_before = 0.0
        self._halted: str | None = None

    async def generate(self, request: Request) -> Generation:
        assert request.chat
        chat = request.chat
        try:
            # A request keeps its slot while it waits, so a host that is struggling gets fewer.
            async with self._slots:
                return await retrying(lambda: self._attempt(request, chat), self._host.attempts)
        except RunError as error:
            # Hosts quote the key that they refuse.
            text = str(error).replace(self._client.api_key, "<key>") if self._host.key else str(error)
            raise type(error)(f"{self._host.model} at {self._host.url} {text[:SHOWN_CHARACTERS]}") from None

    async def _attempt(self, request: Request, chat: Chat) -> Generation:
        while (pause := self._not_before - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        stream = ChatStream()
        # A prompt has hardly more tokens than characters.
        most = request.sampling.max_tokens + sum(len(message["content"]) for message in chat.messages)
        try:
            async with self._spending.reserving(most, lambda: stream.billed):
                if self._halted:
                    raise HaltingError(self._halted)
                await self._read(self._body(request, chat), stream)
                generation = stream.generation()
                if self._host.check_modes:
                    self._modes.check(chat, generation)
                return generation
        except HaltingError as error:
            self._halted = str(error)
            raise
        except PassingError as error:
            # The limit is the account's, so the pause holds for every request.
            self._not_before = max(self._not_before, time.monotonic() + (error.wait or 0))
            raise

    async def _read(self, body: dict[str, Any], stream: ChatStream) -> None:
        passing = self._host.passing_errors
        try:
            async with self._client.chat.completions.with_streaming_response.create(
                model=self._host.model, messages=body.pop("messages"), stream=True, extra_body=body
            ) as response:
                await stream.read(response.iter_bytes())
        except openai.APIStatusError as error:
            wait = retry_after(error.response.headers)
            raise host_error(error.status_code, error.body, passing, wait) from None
        except ErrorEvent as error:
            raise host_error(None, error.args[0], passing) from None
        except Exception as error:
            # In mid-reply the client passes on its transport's own errors, and the bytes may be anything.
            cause = error.__cause__ or error
            raise PassingError(f"gave no usable reply: {type(cause).__name__}: {cause}") from None

    def _body(self, request: Request, chat: Chat) -> dict[str, Any]:
        sampling = request.sampling
        body = {
            "messages": list(chat.messages),
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            chat.cap_field: sampling.max_tokens,
            "seed": request.seed,
            # A host fills in what is left out from its own defaults, which can be far from neutral.
            "frequency_penalty": 0,
            "presence_penalty": 0,
            "stream_options": {"include_usage": True},
            # OpenAI's API refuses this field.
            **(
                {}
                if sampling.repetition_penalty == 1
                else {"repetition_penalty": sampling.repetition_penalty}
            ),
            **chat.fields,
        }
        return {name: value for name, value in body.items() if name not in chat.omit}


@asynccontextmanager
async def open_hosted(
    host: Host, markers: tuple[str, str], spending: Spending
) -> AsyncIterator[HostedEngine]:
    if fault := host.key_fault():
        raise HaltingError(fault)
    # Without a key of its own, the client would send OPENAI_API_KEY to this host.
    key = os.environ[host.key].strip() if host.key else "none"
    async with openai.AsyncOpenAI(
        api_key=key, base_url=host.url, timeout=host.timeout, max_retries=0
    ) as client:
        yield HostedEngine(client, host, markers, spending)
