"""One model in one job: its files, the engine for the weights that the job holds, and the store."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace

from hrbench.engines.lazy import LazyEngine
from hrbench.engines.request import Sampling, Source
from hrbench.models.files import ModelFiles, open_model
from hrbench.models.handle import Binding
from hrbench.store.generations import StoredEngine
from hrbench.study.jobs import Job
from hrbench.study.plan import Plan
from hrbench.study.study import Study
from hrbench.train.checkpoint import Checkpoint


@dataclass(frozen=True)
class Workbench:
    study: Study
    model: str
    files: ModelFiles
    engine: StoredEngine

    def binding(self, sampling: Sampling, repeat: int = 0, checkpoint: Checkpoint | None = None) -> Binding:
        study = self.study
        prompts = (study.prompt(self.model, "plain"), study.prompt(self.model, "instruction"))
        source = _source(study, self.files, checkpoint)
        return Binding(study.models[self.model], self.files, source, self.engine, sampling, *prompts, repeat)


@asynccontextmanager
async def open_workbench(plan: Plan, job: Job, held: Checkpoint | None = None) -> AsyncIterator[Workbench]:
    study = plan.study
    plan.store.create()
    files = open_model(study.models[job.model], plan.store)
    deployment, sources = files.deployment, [_source(study, files, held)]
    if held and held.is_adapter:
        deployment = replace(deployment, adapters={held.digest: held.weights})
        sources.append(_source(study, files, None))
    elif held:
        deployment = replace(deployment, location=str(held.weights), revision=None, served_as=None)
    # A server at a given address has the base weights, so a job with trained ones starts its own.
    spec = replace(study.engine, url=None) if held else study.engine
    log_path = plan.folder / "logs" / job.stage / f"{job.name}.server.log"
    async with AsyncExitStack() as stack:
        lazy = LazyEngine(spec, deployment, files.vocabulary, log_path, stack)
        engine = StoredEngine(plan.store, dict.fromkeys(sources, lazy))
        try:
            yield Workbench(study, job.model, files, engine)
        finally:
            await engine.aclose()


def _source(study: Study, files: ModelFiles, checkpoint: Checkpoint | None) -> Source:
    base = Source(files.weights, study.engine.kind, files.deployment.dtype)
    if checkpoint is None:
        return base
    return (
        replace(base, adapter=checkpoint.digest)
        if checkpoint.is_adapter
        else replace(base, weights=checkpoint.digest)
    )
