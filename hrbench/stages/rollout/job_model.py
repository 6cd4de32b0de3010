"""One model in one job: its host, or the engine for the weights that the job holds, behind the store."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hrbench.engines.adapter_check import check_adapter
from hrbench.engines.hosted.halt import Halt
from hrbench.engines.hosted.spending import Spending
from hrbench.engines.request import Engine, Generation, Request, Sampling, Source
from hrbench.jobs.graph import Job, Training
from hrbench.models.binding import Binding
from hrbench.models.chat import chat_request
from hrbench.models.discovery.server import check_weights
from hrbench.models.files import ModelFiles, open_model
from hrbench.models.mode_check import TEST_MESSAGES, CheckedEngine, local_test_request
from hrbench.models.spec import ModelSpec
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.generations import StoredEngine
from hrbench.study.plan import Plan
from hrbench.study.runs import Run
from hrbench.study.study import Study


@dataclass(frozen=True)
class JobModel:
    study: Study
    model: str
    local_files: ModelFiles | None
    engine: StoredEngine

    @property
    def files(self) -> ModelFiles:
        assert self.local_files
        return self.local_files

    def binding(self, sampling: Sampling, repeat: int = 0, checkpoint: Checkpoint | None = None) -> Binding:
        study, spec = self.study, self.study.models[self.model]
        prompts = (study.prompt(self.model, "plain"), study.prompt(self.model, "instruction"))
        source = spec.hosted.source if spec.hosted else source_of(study, self.model, self.files, checkpoint)
        binding = Binding(spec, self.local_files, source, self.engine, sampling, *prompts, repeat)
        return replace(binding, coefficients=checkpoint.coefficients) if checkpoint else binding


def bind_roles(
    model: JobModel, run: Run, engine: Engine, checkpoints: Mapping[Training, Checkpoint]
) -> dict[str, Binding]:
    """The weights and settings of each handle that a run's strategy gets."""
    sampling, roles = model.study.sampling(run), model.study.method(run.model, run.method).roles
    trained = {role: checkpoints.get(Training(run.model, run.method, id)) for role, id in roles.items()}
    bind = partial(replace, engine=engine, mode_sampling=model.study.mode_sampling(run))
    return {role: bind(model.binding(sampling, run.repeat, trained[role])) for role in roles}


@asynccontextmanager
async def open_job_model(
    plan: Plan, job: Job, held: Checkpoint | None = None, *, generating: bool = True
) -> AsyncIterator[JobModel]:
    """Opens a job's model. Unless it is `generating`, it answers from the store alone."""
    study, model = plan.study, plan.study.models[job.model]
    if model.hosted:
        async with open_stored_host(plan, model, generating=generating) as host:
            yield JobModel(study, job.model, None, host)
        return
    files = open_model(model, plan.store)
    base = source_of(study, job.model, files)
    deployment, sources = files.deployment, [source_of(study, job.model, files, held)]
    if held and held.is_adapter:
        deployment = replace(deployment, adapters={held.digest: held.weights})
        sources.append(base)
    elif held:
        deployment = replace(deployment, location=str(held.weights), revision=None, served_as=None)
    # A server at a given address has the base weights, so a job with trained ones starts its own.
    spec = replace(study.engine, url=None) if held else study.engine
    log_path = job.log.with_suffix(".server.log")
    async with AsyncExitStack() as stack:

        async def start() -> Engine:
            opened = study.local_engine.open(spec, deployment, files.vocabulary, log_path)
            engine = await stack.enter_async_context(opened)
            if deployment.adapters:
                await check_adapter(engine, files.vocabulary, sources[0])
            return engine

        engines = dict.fromkeys(sources if generating else (), _LazyEngine(start))
        test, retry = partial(local_test_request, model, files, base), plan.selection.retry_failed
        engine = CheckedEngine(plan.store, engines, model, base, test, files.vocabulary, retry_failed=retry)
        async with aclosing(engine):
            yield JobModel(study, job.model, files, engine)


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
    async with AsyncExitStack() as stack:

        async def start() -> Engine:
            from hrbench.engines.hosted.engine import open_hosted  # The client takes a second to import.

            await asyncio.to_thread(check_weights, host)
            spending = Spending(plan.store.spending(host.source), plan.study.token_ceiling)
            markers = (spec.markers.open, spec.markers.close)
            halt = Halt(plan.halts / spec.id)
            return check(await stack.enter_async_context(open_hosted(host, markers, spending, halt)))

        engines = {host.source: _LazyEngine(start)} if generating else {}
        test, retry = partial(chat_request, spec, TEST_MESSAGES), plan.selection.retry_failed
        engine = CheckedEngine(plan.store, engines, spec, host.source, test, retry_failed=retry)
        async with aclosing(engine):
            yield engine


def source_of(study: Study, model: str, files: ModelFiles, checkpoint: Checkpoint | None = None) -> Source:
    settings = {**files.settings, **study.server_arguments(model)}
    text = json.dumps(settings, sort_keys=True) if settings else None
    base = Source(files.weights, study.engine.kind, files.deployment.dtype, settings=text)
    if checkpoint is None or checkpoint.coefficients:
        return base
    if checkpoint.is_adapter:
        return replace(base, adapter=checkpoint.digest)
    return replace(base, weights=checkpoint.digest)


class _LazyEngine:
    """An engine that starts at its first request, so that a job whose work is all stored starts none."""

    def __init__(self, start: Callable[[], Coroutine[Any, Any, Engine]]) -> None:
        self._start = start
        self._starting: asyncio.Task[Engine] | None = None

    async def generate(self, request: Request) -> Generation:
        self._starting = self._starting or asyncio.create_task(self._start())
        return await (await self._starting).generate(request)
