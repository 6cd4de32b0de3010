"""Sends each selected host a plain question in each mode, to see that its key, model, cap and switch work."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from hrbench.doctor.missing import Missing
from hrbench.engines.context import ORDINARY_CHARACTERS, ORDINARY_TOKENS, plain_question
from hrbench.engines.kinds import ENGINE_KINDS, ServedEngine
from hrbench.engines.request import Sampling, Source
from hrbench.engines.spec import EngineSpec
from hrbench.errors import HaltingError, HRBenchError, RunError
from hrbench.models.chat import ask_once, chat_request
from hrbench.models.files import open_model
from hrbench.models.mode_check import local_test_request
from hrbench.models.mode_signs import Sign, describe_misfit, read_signs
from hrbench.models.modes import Mode
from hrbench.models.spec import ModelSpec
from hrbench.store.root import Store
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct

MESSAGES = [{"role": "user", "content": plain_question(ORDINARY_CHARACTERS)}]
LONGEST_TIMEOUT = 60


@dataclass(frozen=True)
class Probe:
    """The request to send to one host, and the models and datasets that its failure holds up."""

    spec: ModelSpec
    sampling: Sampling
    models: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()


class Misfit(RunError):
    """A host answers, but not in the mode that was asked for."""


def probe_hosts(plan: Plan) -> tuple[list[str], list[Missing]]:
    """Probes every host, and returns a line for each success and a `Missing` for each failure."""
    lines, lacks = [], []
    for probe in _probes(plan):
        spec, fault = probe.spec, partial(Missing, "Hosts", models=probe.models, datasets=probe.datasets)
        ask = _ask_host if spec.hosted else partial(_ask_server, plan.study.engine)
        for mode in spec.modes if spec.hosted and probe.models else [spec.resolve(Mode.NO_THINK)]:
            try:
                lines.append(asyncio.run(ask(spec, Mode(mode), probe.sampling)))
            except HaltingError as error:
                lacks.append(fault(f"The probe failed: {error}"))
                break
            except Misfit as error:
                lacks.append(fault(f"The key and the model work, but not the switch for {mode}: {error}"))
            except HRBenchError as error:
                lacks.append(fault(f"The probe of {mode} failed: {error}"))
    return lines, lacks


def _probes(plan: Plan) -> list[Probe]:
    study, probes = plan.study, {}
    for model in distinct(plan.runs, "model"):
        if (spec := study.models[model]).hosted or (study.local_engine.is_server and study.engine.url):
            sampling = _widest(study.sampling(run) for run in plan.runs if run.model == model)
            probes[model] = Probe(spec, sampling, (model,))
    if study.judge and (judged := tuple(filter(study.judge_of, distinct(plan.runs, "dataset")))):
        spec = study.judge.model
        sampling = Sampling(**{**spec.sampling, "max_tokens": study.judge.max_tokens})
        probe = probes.get(spec.id, Probe(spec, sampling))
        probes[spec.id] = replace(probe, sampling=_widest([probe.sampling, sampling]), datasets=judged)
    return list(probes.values())


def _widest(samplings: Iterable[Sampling]) -> Sampling:
    return max(samplings, key=lambda sampling: sampling.max_tokens)


async def _ask_host(spec: ModelSpec, mode: Mode, sampling: Sampling) -> str:
    assert spec.hosted
    host = replace(spec.hosted, attempts=1, timeout=min(spec.hosted.timeout, LONGEST_TIMEOUT))
    request = chat_request(replace(spec, check_modes=True), MESSAGES, mode, sampling)
    generation = await ask_once(replace(spec, hosted=host), request)
    fits = read_signs(spec, request, generation).get(Sign.SWITCH)
    if fits is False and spec.check_modes:
        raise Misfit(describe_misfit(spec, mode, {Sign.SWITCH}, generation))
    switch = "the switch works" if fits else "the reply does not show that the switch does"
    served = f" It answers as {generation.served_by!r}." if generation.served_by else ""
    return f"{spec.id}, {mode}: the key and the model work, and {switch}.{served}"


async def _ask_server(server: EngineSpec, spec: ModelSpec, mode: Mode, sampling: Sampling) -> str:
    cap = sampling.max_tokens
    server = replace(server, attempts=1, timeout=min(server.timeout, LONGEST_TIMEOUT))
    with TemporaryDirectory() as folder:
        files = open_model(spec, Store(Path(folder)))
        base = Source(files.weights, server.kind, spec.dtype)
        opened = ENGINE_KINDS[server.kind].open(server, files.deployment, files.vocabulary, Path(folder))
        async with opened as engine:
            cast(ServedEngine, engine).check_room(min(ORDINARY_TOKENS + cap, spec.context))
            await engine.generate(local_test_request(spec, files, base, mode, sampling))
    return f"{spec.id}: the server at {server.url} serves it, and takes the cap of {cap:,} tokens."
