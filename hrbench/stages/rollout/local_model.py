"""One model in one job: its files, the engine for the weights that the job holds, and the store."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from hrbench.engines.adapter_check import check_adapter
from hrbench.engines.lazy import LazyEngine
from hrbench.engines.request import Engine, Sampling, Source
from hrbench.jobs.graph import Job, Training
from hrbench.models.chat import ChatBinding
from hrbench.models.files import ModelFiles, open_model
from hrbench.models.handle import Binding
from hrbench.models.mode_check import CheckedEngine, local_test_request
from hrbench.stages.rollout.hosted_model import HostedModel, open_hosted_model
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.generations import StoredEngine
from hrbench.study.plan import Plan
from hrbench.study.runs import Run
from hrbench.study.study import Study


@dataclass(frozen=True)
class LocalModel:
    study: Study
    model: str
    files: ModelFiles
    engine: StoredEngine

    def binding(self, sampling: Sampling, repeat: int = 0, checkpoint: Checkpoint | None = None) -> Binding:
        study = self.study
        prompts = (study.prompt(self.model, "plain"), study.prompt(self.model, "instruction"))
        source = source_of(study, self.model, self.files, checkpoint)
        return Binding(study.models[self.model], self.files, source, self.engine, sampling, *prompts, repeat)


def bind_roles(
    model: LocalModel | HostedModel, run: Run, engine: Engine, checkpoints: Mapping[Training, Checkpoint]
) -> dict[str, Binding | ChatBinding]:
    """The weights and settings of each handle that a run's strategy gets."""
    sampling, roles = model.study.sampling(run), model.study.method(run.model, run.method).roles
    trained = {role: checkpoints.get(Training(run.model, run.method, id)) for role, id in roles.items()}
    return {
        role: replace(model.binding(sampling, run.repeat, trained[role]), engine=engine) for role in roles
    }


def open_job_model(
    plan: Plan, job: Job, held: Checkpoint | None = None, *, generating: bool = True
) -> AbstractAsyncContextManager[LocalModel | HostedModel]:
    """Opens a job's model. Unless it is `generating`, it answers from the store alone."""
    if plan.study.models[job.model].hosted:
        return open_hosted_model(plan, job.model, generating=generating)
    return open_local_model(plan, job, held, generating=generating)


@asynccontextmanager
async def open_local_model(
    plan: Plan, job: Job, held: Checkpoint | None = None, *, generating: bool = True
) -> AsyncIterator[LocalModel]:
    study = plan.study
    plan.store.create()
    files = open_model(study.models[job.model], plan.store)
    deployment, sources = files.deployment, [source_of(study, job.model, files, held)]
    if held and held.is_adapter:
        deployment = replace(deployment, adapters={held.digest: held.weights})
        sources.append(source_of(study, job.model, files))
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

        engines = dict.fromkeys(sources if generating else (), LazyEngine(start))
        model, retry = study.models[job.model], plan.selection.retry_failed
        base = source_of(study, job.model, files)
        test = partial(local_test_request, model, files, base)
        engine = CheckedEngine(plan.store, engines, model, base, test, files.vocabulary, retry_failed=retry)
        async with aclosing(engine):
            yield LocalModel(study, job.model, files, engine)


def source_of(study: Study, model: str, files: ModelFiles, checkpoint: Checkpoint | None = None) -> Source:
    settings = {**files.settings, **study.server_arguments(model)}
    text = json.dumps(settings, sort_keys=True) if settings else None
    base = Source(files.weights, study.engine.kind, files.deployment.dtype, settings=text)
    if checkpoint is None:
        return base
    return (
        replace(base, adapter=checkpoint.digest)
        if checkpoint.is_adapter
        else replace(base, weights=checkpoint.digest)
    )
