"""One hosted model in one job: its engine, behind the store."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from hrbench.engines.hosted.halt import Halt
from hrbench.engines.hosted.spending import Spending
from hrbench.engines.lazy import LazyEngine
from hrbench.engines.request import Engine, Sampling, Source
from hrbench.models.chat import ChatBinding, chat_request
from hrbench.models.mode_check import TEST_MESSAGES, CheckedEngine
from hrbench.models.spec import ModelSpec
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.generations import StoredEngine
from hrbench.study.plan import Plan
from hrbench.study.study import Study


@dataclass(frozen=True)
class HostedModel:
    study: Study
    model: str
    source: Source
    engine: StoredEngine

    def binding(
        self, sampling: Sampling, repeat: int = 0, checkpoint: Checkpoint | None = None
    ) -> ChatBinding:
        study = self.study
        prompts = (study.prompt(self.model, "plain"), study.prompt(self.model, "instruction"))
        return ChatBinding(study.models[self.model], self.source, self.engine, sampling, *prompts, repeat)


@asynccontextmanager
async def open_hosted_model(plan: Plan, model: str, *, generating: bool = True) -> AsyncIterator[HostedModel]:
    spec = plan.study.models[model]
    assert spec.hosted
    async with open_stored_host(plan, spec, generating=generating) as engine:
        yield HostedModel(plan.study, model, spec.hosted.source, engine)


@asynccontextmanager
async def open_stored_host(
    plan: Plan,
    spec: ModelSpec,
    check: Callable[[Engine], Engine] = lambda engine: engine,
    *,
    generating: bool = True,
) -> AsyncIterator[StoredEngine]:
    """Opens a host behind the store, wrapped in `check`. It needs no key until the store lacks a reply."""
    host = spec.hosted
    assert host
    plan.store.create()
    async with AsyncExitStack() as stack:

        async def start() -> Engine:
            from hrbench.engines.hosted.engine import open_hosted  # The client takes a second to import.

            spending = Spending(plan.store.spending(host.source), plan.study.token_ceiling)
            markers = (spec.markers.open, spec.markers.close)
            halt = Halt(plan.halts / spec.id)
            return check(await stack.enter_async_context(open_hosted(host, markers, spending, halt)))

        engines = {host.source: LazyEngine(start)} if generating else {}
        test, retry = partial(chat_request, spec, TEST_MESSAGES), plan.selection.retry_failed
        engine = CheckedEngine(plan.store, engines, spec, host.source, test, retry_failed=retry)
        async with aclosing(engine):
            yield engine
