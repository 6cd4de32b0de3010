"""An engine with the store in front of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from hrbench.base.digests import digest
from hrbench.engines.request import Engine, Finish, Generation, Request, Source
from hrbench.errors import RunError
from hrbench.store.memo import Memo, Record
from hrbench.store.root import Store


class NotStored(RunError):
    """The request is for weights that this job does not hold, and the store lacks it."""


@dataclass
class Tally:
    generated: int = 0
    failed: int = 0
    reused: int = 0
    tokens: int = 0
    """Newly generated ones."""


class StoredEngine:
    """Requests to a source without an engine are answered from the store alone."""

    def __init__(self, store: Store, engines: Mapping[Source, Engine]) -> None:
        self._store = store
        self._engines = engines
        self._memos: dict[tuple[str, str | None], Memo] = {}
        self.tally = Tally()

    async def generate(self, request: Request) -> Generation:
        generation = await self._recall(request.key, request)
        if request.scored and generation.entropies is None:
            # Others may have built on the record without scores, so it stays, and this one goes beside it.
            return await self._recall(digest([request.key, "scored"])[:32], request)
        return generation

    async def aclose(self) -> None:
        for memo in self._memos.values():
            await memo.aclose()

    async def _recall(self, key: str, request: Request) -> Generation:
        source = request.source
        if (weights := (source.weights, source.adapter)) not in self._memos:
            self._memos[weights] = Memo(self._store.generations(source))
        fresh = False

        async def compute() -> Record:
            nonlocal fresh
            fresh = True
            try:
                generation = await self._engines[source].generate(request)
            except RunError:
                self.tally.failed += 1
                raise
            self.tally.generated += 1
            self.tally.tokens += generation.tokens
            return {name: value for name, value in vars(generation).items() if value is not None}

        if source in self._engines:
            record = await self._memos[weights].get(key, compute)
        elif (stored := self._memos[weights].records.get(key)) is not None:
            record = stored
        else:
            raise NotStored(
                f"the store lacks a generation of {source.weights}, which this job does not hold. "
                "A strategy that goes back and forth between roles needs a LoRA recipe."
            )
        self.tally.reused += not fresh
        return replace(Generation(**record), finish=Finish(record["finish"]))
