"""Proves a model's modes and markers on its first replies, for every engine, before the bulk is paid for.

Real models sometimes skip their thinking, and those short replies come first. So one reply with reasoning
proves `think`, but `no_think` takes a clear majority without it. A reply that does not fit is held back until
the others have come in. If they leave doubt, the model is asked a question that calls for thinking, and only
then is it halted.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from hrbench.engines.context import TEST_QUESTION
from hrbench.engines.request import Engine, Expectation, Generation, Request, Sampling, Source
from hrbench.engines.vocabulary import Vocabulary
from hrbench.errors import HaltingError, RunError
from hrbench.models.files import ModelFiles
from hrbench.models.mode_signs import Sign, Signs, describe_misfit, expectation_of, read_signs
from hrbench.models.modes import Mode
from hrbench.models.spec import ModelSpec
from hrbench.store.generations import Ask, StoredEngine
from hrbench.store.root import Store

FIRST_REQUESTS = 8
"""The most requests of a mode that are sent at once until the mode is proved."""
MARGIN = 3
"""So many more `no_think` replies with reasoning than without it outweigh the test question."""
TEST_MESSAGES = ({"role": "user", "content": TEST_QUESTION},)
TEST_TOKENS = {Sign.SWITCH: 64, Sign.ANSWER: 1024}
"""A reply shows at once whether a local model reasons, and only at its end whether it has an answer."""


@dataclass
class _Trial:
    """The evidence about one mode, from new replies or from all that pass through the store."""

    mode: Mode
    shown: set[Sign]
    demanded: set[Sign]
    """New replies must show every sign. Stored ones are doubted only if they refute one."""
    refuted: set[Sign] = field(default_factory=set)
    lead: int = 0
    """In `no_think`, how many more of the runs' replies were without reasoning than with it."""
    stored: "_Trial | None" = None
    """The trial of the stored replies, if what it proves holds for new ones too."""
    in_flight: int = 0
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(FIRST_REQUESTS))

    @property
    def proved(self) -> bool:
        lead = max(self.lead, self.stored.lead) if self.stored else self.lead
        return len(self.shown) == len(Sign) and (self.mode != Mode.NO_THINK or lead >= FIRST_REQUESTS)

    @property
    def doubts(self) -> set[Sign]:
        outvoted = {Sign.SWITCH} if self.mode == Mode.NO_THINK and self.lead <= -MARGIN else set()
        return (self.demanded | self.refuted) - self.shown | outvoted

    def note(self, signs: Signs) -> None:
        for sign, fits in signs.items():
            (self.shown if fits else self.refuted).add(sign)
        self.changed.set()

    async def stays_in_doubt(self, *, misfit: bool = False) -> bool:
        """Waits for what is in flight, and for all that the store can answer at once."""
        if self.doubts or misfit:
            await asyncio.sleep(0)
        while (self.doubts or misfit) and self.in_flight and not self.proved:
            self.changed.clear()
            await self.changed.wait()
        return bool(self.doubts)


class CheckedEngine(StoredEngine):
    """Checks new replies before they are stored, and stored ones against the manifest as it is today.

    Trained weights are not checked, since a recipe may teach them not to think.
    """

    def __init__(
        self,
        store: Store,
        engines: Mapping[Source, Engine],
        spec: ModelSpec,
        base: Source,
        test_request: Callable[[Mode, Sampling], Request],
        vocabulary: Vocabulary | None = None,
        *,
        retry_failed: bool,
    ) -> None:
        """`test_request` puts `TEST_MESSAGES` to the `base` weights."""
        super().__init__(store, engines, vocabulary, retry_failed=retry_failed)
        self._spec = spec
        self._base = base if base in engines else None
        self._test_request = test_request
        self._tests: dict[tuple[Mode, int], asyncio.Task[tuple[Signs, Generation | None]]] = {}
        self._trials: dict[tuple[Mode, bool], _Trial] = {}
        self._fault: str | None = None

    async def generate(self, request: Request) -> Generation:
        return await self._check(request, super().generate, new=False)

    async def aclose(self) -> None:
        for test in self._tests.values():
            test.cancel()
        await asyncio.gather(*self._tests.values(), return_exceptions=True)
        await super().aclose()

    async def _generate_new(self, request: Request, ask: Ask) -> Generation:
        return await self._check(request, ask, new=True)

    async def _send(self, request: Request) -> Generation:
        if self._fault:
            raise HaltingError(self._fault)
        return await super()._send(request)

    def _trial(self, expects: Expectation, *, new: bool) -> _Trial:
        mode = Mode.THINK if expects.thinks else Mode.NO_THINK
        mode = Mode.within(expects.budget) if expects.budget else mode
        if (mode, new) not in self._trials:
            stored = self._trials[mode, False] = _Trial(mode, set(), set())
            # What local weights have shown still holds. A host may have changed since it was stored.
            local = _Trial(mode, stored.shown, set(Sign), stored=stored)
            self._trials[mode, True] = _Trial(mode, set(), set(Sign)) if self._spec.hosted else local
        return self._trials[mode, new]

    async def _check(self, request: Request, ask: Ask, *, new: bool) -> Generation:
        expects = request.expects if request.source == self._base else None
        if not expects or (trial := self._trial(expects, new=new)).proved:
            return await ask(request)
        async with trial.turns:
            if trial.demanded and not trial.proved:
                return await self._examine(request, ask, trial)
        return await self._examine(request, ask, trial)

    async def _examine(self, request: Request, ask: Ask, trial: _Trial) -> Generation:
        trial.in_flight += 1
        try:
            generation = await ask(request)
            trial.note(signs := read_signs(self._spec, request, generation))
            trial.lead += 1 if signs.get(Sign.SWITCH) else -1
        finally:
            trial.in_flight -= 1
            trial.changed.set()
        if await trial.stays_in_doubt(misfit=not all(signs.values())):
            is_short = not self._spec.hosted and Sign.SWITCH in trial.refuted - trial.shown
            mode, tokens = test = trial.mode, TEST_TOKENS[Sign.SWITCH if is_short else Sign.ANSWER]
            if test not in self._tests:
                self._tests[test] = asyncio.create_task(self._test(mode, request.sampling, tokens))
            signs, example = await asyncio.shield(self._tests[test])
            trial.note(signs)
            trial.demanded.clear()
            if await trial.stays_in_doubt():
                self._fault = describe_misfit(self._spec, mode, trial.doubts, example)
                if self._spec.hosted and trial is self._trials[mode, False]:
                    self._fault += " They are in the store, so give a mended host another hosted.stored_as."
                raise HaltingError(self._fault)
        return generation

    async def _test(self, mode: Mode, sampling: Sampling, tokens: int) -> tuple[Signs, Generation | None]:
        """If the request fails, the run's own replies decide alone."""
        # A host may refuse settings other than the run's. Its reply is not stored, as it may be mended.
        ask: Ask = self._send
        if not self._spec.hosted:
            ask, sampling = super().generate, Sampling(**self._spec.sampling)
            sampling = replace(sampling, max_tokens=min(sampling.max_tokens, tokens))
        request = self._test_request(mode, sampling)
        try:
            example = await ask(replace(request, expects=None))
        except HaltingError:
            raise
        except RunError:
            return {}, None
        return read_signs(self._spec, request, example), example


def local_test_request(
    spec: ModelSpec, files: ModelFiles, base: Source, mode: Mode, sampling: Sampling
) -> Request:
    text = spec.render(files.template, TEST_MESSAGES, mode)
    prompt = files.vocabulary.encode(text)
    room = max(1, min(sampling.max_tokens, spec.context - len(prompt)))
    expects = expectation_of(spec, mode, opened=spec.markers.opened_by(text))
    return Request(base, prompt, replace(sampling, max_tokens=room), expects=expects)
