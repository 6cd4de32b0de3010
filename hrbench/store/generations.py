"""An engine with the store in front of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from hrbench.base.digests import digest
from hrbench.engines.cap_check import cap_fault
from hrbench.engines.context import SIZE_WORDS
from hrbench.engines.request import Engine, Finish, Generation, Request, Source
from hrbench.engines.vocabulary import Vocabulary
from hrbench.errors import InputError, MachineError, Refusal, RunError, TooLong, quoted
from hrbench.store.machines import register_machine
from hrbench.store.memo import Memo, Record
from hrbench.store.records import Records
from hrbench.store.root import Store

REMEMBERED = "It is not sent again without --retry-failed."


class NotStored(RunError):
    """The request is for weights that this job does not hold, and the store lacks it."""


@dataclass
class Tally:
    generated: int = 0
    failed: int = 0
    reused: int = 0
    tokens: int = 0
    """The number of newly generated tokens."""


class StoredEngine:
    """An engine that answers from the store if it can. A source with no engine has only the store."""

    def __init__(
        self,
        store: Store,
        engines: Mapping[Source, Engine],
        vocabulary: Vocabulary | None = None,
        *,
        retry_failed: bool = False,
    ) -> None:
        """With a `vocabulary`, stored tokens are decoded again, since keys do not name the tokenizer."""
        self._store = store
        self._vocabulary = vocabulary
        self._engines = engines
        self._retry_failed = retry_failed
        self._refused_here: set[str] = set()
        self._memos: dict[tuple[str, str | None], Memo] = {}
        self.tally = Tally()

    async def generate(self, request: Request) -> Generation:
        try:
            generation = await self._recall(request.key, request)
            if request.scored and generation.entropies is None:
                # Others may have built on the record without scores, so it stays, with this one beside it.
                return await self._recall(digest([request.key, "scored"])[:32], request)
            return generation
        except InputError as error:
            raise MachineError(str(error)) from error

    async def aclose(self) -> None:
        for memo in self._memos.values():
            await memo.aclose()

    async def _recall(self, key: str, request: Request) -> Generation:
        generation = await self._find(key, request)
        if cap_fault(request, generation):
            # Earlier versions stored such replies. The store only appends, so the right one lies beside it.
            return await self._find(digest([key, "within its cap"])[:32], request)
        return generation

    async def _find(self, key: str, request: Request) -> Generation:
        source = request.source
        if (weights := (source.weights, source.adapter)) not in self._memos:
            self._memos[weights] = Memo(self._store.generations(source))
        memo, fresh = self._memos[weights], False

        async def compute() -> Record:
            nonlocal fresh
            fresh = True
            return await self._ask(request, memo.records)

        if source in self._engines:
            record = await memo.get(key, compute)
        else:
            record = memo.records.get(key) or await compute()
        self.tally.reused += not fresh
        if self._vocabulary and not fresh:
            record = record | {"text": self._vocabulary.decode(record["token_ids"])}
        return replace(Generation(**record), finish=Finish(record["finish"]))

    async def _ask(self, request: Request, records: Records) -> Record:
        """Asks the engine. A refusal is stored under its own key, which leaves the request's key free."""
        key, engine = digest([request.key, "refused"])[:32], self._engines.get(request.source)
        retrying = engine and self._retry_failed and key not in self._refused_here
        if (refusal := _lasting(records.get(key))) and not retrying:
            raise refusal
        if not engine:
            raise NotStored(
                f"the store lacks a generation of {request.source.weights}, which this job does not hold. "
                "A strategy that goes back and forth between roles needs a LoRA recipe."
            )
        try:
            generation = await self._generate_new(request)
        except RunError as error:
            self.tally.failed += 1
            if not isinstance(error, Refusal) or isinstance(error, TooLong):
                raise
            self._refused_here.add(key)
            if not refusal:
                refusal = Refusal(f"{error} {REMEMBERED}")
                records.put(key, {"cause": str(refusal), "sorted": True})
            raise refusal from error
        self.tally.generated += 1
        self.tally.tokens += generation.tokens
        fields = vars(generation) | {"machine": self._machine}
        return {name: value for name, value in fields.items() if value is not None}

    async def _generate_new(self, request: Request) -> Generation:
        return await self._engines[request.source].generate(request)

    @cached_property
    def _machine(self) -> str:
        return register_machine(self._store)


def _lasting(record: Record | None) -> Refusal | None:
    """A stored refusal that still holds. Those that version 0.2 stored for a request's size do not."""
    if not record:
        return None
    if record.get("sorted"):
        return Refusal(record["cause"])
    cause = record["cause"].removesuffix(REMEMBERED)
    return None if SIZE_WORDS.search(cause) or " 413: " in cause else Refusal(f"{quoted(cause)} {REMEMBERED}")
