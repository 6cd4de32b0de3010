"""Proves a model's modes and markers on its first replies, for every engine, before the bulk is paid for.

One reply that fits is proof. One that does not is no disproof, since real models sometimes skip their
thinking, and those short replies come first. So it is held back until the other requests have come in. If
they leave doubt, the model is asked a question that calls for thinking, and only then is it halted.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from hrbench.engines.request import Engine, Generation, Request, Sampling, Source
from hrbench.engines.vocabulary import Vocabulary
from hrbench.errors import HaltingError, RunError
from hrbench.models.mode_signs import Sign, Signs, describe_misfit, read_signs
from hrbench.models.modes import Mode
from hrbench.models.spec import ModelSpec
from hrbench.store.generations import StoredEngine
from hrbench.store.root import Store

FIRST_REQUESTS = 8
"""The most requests of a mode that are sent at once until the mode is proved."""
TEST_MESSAGES = ({"role": "user", "content": "Compute 7*3+9*4-5*5 from left to right, modulo 21."},)
"""A test question that any model understands, including the miniature one."""
TEST_TOKENS = 1024

Ask = Callable[[Request], Awaitable[Generation]]


@dataclass
class _Trial:
    """The evidence about one mode, from new replies or from all that pass through the store."""

    shown: set[Sign]
    demanded: set[Sign]
    """The signs to be shown: all for new replies, and for stored ones only those that were refuted."""
    refuted: set[Sign] = field(default_factory=set)
    in_flight: int = 0
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(FIRST_REQUESTS))

    @property
    def doubts(self) -> set[Sign]:
        return (self.demanded | self.refuted) - self.shown

    def note(self, signs: Signs) -> None:
        for sign, fits in signs.items():
            (self.shown if fits else self.refuted).add(sign)
        self.changed.set()

    async def stays_in_doubt(self) -> bool:
        """Waits for the requests in flight and the store's answers, and says whether doubt remains."""
        if self.doubts:
            await asyncio.sleep(0)
        while self.doubts and self.in_flight:
            self.changed.clear()
            await self.changed.wait()
        return bool(self.doubts)


@dataclass(frozen=True)
class _Through:
    """Wraps a function as an engine."""

    ask: Ask

    async def generate(self, request: Request) -> Generation:
        return await self.ask(request)


class CheckedEngine(StoredEngine):
    """Checks new replies before they are stored, and stored ones against the manifest as it is today.

    Trained weights are not checked, since a recipe may teach them not to think.
    """

    def __init__(
        self,
        store: Store,
        engines: Mapping[Source, Engine],
        spec: ModelSpec,
        test_request: Callable[[Mode, Sampling], Request],
        vocabulary: Vocabulary | None = None,
        *,
        retry_failed: bool,
    ) -> None:
        """`test_request` builds the request that sends `TEST_MESSAGES` to the base model."""
        checked = dict.fromkeys(engines, _Through(self._generate_new))
        super().__init__(store, checked, vocabulary, retry_failed=retry_failed)
        self._unchecked = engines
        self._spec = spec
        sampling = Sampling(**spec.sampling)
        sampling = replace(sampling, max_tokens=min(sampling.max_tokens, TEST_TOKENS))
        self._test_requests = {mode: test_request(mode, sampling) for mode in (Mode.THINK, Mode.NO_THINK)}
        self._tests: dict[Mode, asyncio.Task[Generation | None]] = {}
        self._stored = {mode: _Trial(set(), set()) for mode in self._test_requests}
        # What local weights have shown still holds. A host may have changed since its replies were stored.
        self._new = {
            mode: _Trial(set() if spec.hosted else trial.shown, set(Sign))
            for mode, trial in self._stored.items()
        }
        self._fault: str | None = None

    async def generate(self, request: Request) -> Generation:
        return await self._check(request, super().generate, self._stored)

    async def aclose(self) -> None:
        for test in self._tests.values():
            test.cancel()
        await asyncio.gather(*self._tests.values(), return_exceptions=True)
        await super().aclose()

    async def _generate_new(self, request: Request) -> Generation:
        return await self._check(request, self._send, self._new)

    async def _send(self, request: Request) -> Generation:
        if self._fault:
            raise HaltingError(self._fault)
        return await self._unchecked[request.source].generate(request)

    async def _check(self, request: Request, ask: Ask, trials: Mapping[Mode, _Trial]) -> Generation:
        mode = Mode.THINK if request.expects and request.expects.thinks else Mode.NO_THINK
        trial, is_base = trials[mode], request.source == self._test_requests[mode].source
        if len(trial.shown) == len(Sign) or not (
            request.expects and is_base and request.source in self._unchecked
        ):
            return await ask(request)
        async with trial.turns:
            if trial.demanded - trial.shown:
                return await self._examine(request, ask, mode, trial)
        return await self._examine(request, ask, mode, trial)

    async def _examine(self, request: Request, ask: Ask, mode: Mode, trial: _Trial) -> Generation:
        trial.in_flight += 1
        try:
            generation = await ask(request)
            trial.note(read_signs(self._spec, request, generation))
        finally:
            trial.in_flight -= 1
            trial.changed.set()
        if await trial.stays_in_doubt():
            if mode not in self._tests:
                self._tests[mode] = asyncio.create_task(self._test(mode))
            if example := await asyncio.shield(self._tests[mode]):
                trial.note(read_signs(self._spec, self._test_requests[mode], example))
            trial.demanded.clear()
            if await trial.stays_in_doubt():
                self._fault = describe_misfit(self._spec, mode, trial.doubts, example)
                raise HaltingError(self._fault)
        return generation

    async def _test(self, mode: Mode) -> Generation | None:
        """The reply to the test question. None if it fails, and the run's own replies then decide."""
        # A host's reply is not stored, since the host may be mended. Local weights would only repeat theirs.
        ask = self._send if self._spec.hosted else super().generate
        try:
            return await ask(replace(self._test_requests[mode], expects=None))
        except HaltingError:
            raise
        except RunError:
            return None
