"""Sends each selected host one tiny request in each mode, to see that its key, model and switch work."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hrbench.doctor.missing import Missing
from hrbench.engines.hosted.engine import open_hosted
from hrbench.engines.hosted.halt import Halt
from hrbench.engines.hosted.mode_check import describe_misfit, fits_mode
from hrbench.engines.hosted.spending import Spending
from hrbench.engines.request import Request, Sampling
from hrbench.errors import HaltingError, RunError
from hrbench.models.chat import chat_for
from hrbench.models.modes import Mode
from hrbench.models.spec import ModelSpec
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct

# OpenAI refuses a judge's response_format unless the prompt says JSON.
MESSAGES = [{"role": "user", "content": 'What is 17 + 26? Reply in JSON, as {"sum": 0}.'}]
MAX_TOKENS = 64
LONGEST_TIMEOUT = 60


@dataclass(frozen=True)
class Probe:
    """What one host is asked, and what it holds up if it fails."""

    spec: ModelSpec
    modes: tuple[str, ...]
    sampling: Sampling
    models: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()


def probe_hosts(plan: Plan) -> tuple[list[str], list[Missing]]:
    """A line for each request that was answered as it should be, and a lack for each other one."""
    lines, lacks = [], []
    for probe in _probes(plan):
        for finding in asyncio.run(_send(probe)):
            if isinstance(finding, RunError):
                lacks.append(Missing("Hosts", str(finding), probe.models, probe.datasets))
            else:
                lines.append(finding)
    return lines, lacks


def _probes(plan: Plan) -> list[Probe]:
    study, probes = plan.study, {}
    for run in plan.runs:
        if (spec := study.models[run.model]).hosted and spec.id not in probes:
            probes[spec.id] = Probe(spec, tuple(spec.modes), study.sampling(run), (spec.id,))
    if study.judge and (judged := tuple(filter(study.judge_of, distinct(plan.runs, "dataset")))):
        spec = study.judge.model
        alone = Probe(spec, (spec.resolve(Mode.NO_THINK),), Sampling(**spec.sampling))
        probes[spec.id] = replace(probes.get(spec.id, alone), datasets=judged)
    return list(probes.values())


async def _send(probe: Probe) -> list[str | RunError]:
    findings: list[str | RunError] = []
    for mode in probe.modes:
        try:
            findings.append(await _ask(probe, mode))
        except HaltingError as error:
            return [*findings, RunError(f"The probe failed: {error}")]
        except RunError as error:
            findings.append(RunError(f"The probe of {mode} failed: {error}"))
    return findings


async def _ask(probe: Probe, mode: str) -> str | RunError:
    spec, sampling = probe.spec, replace(probe.sampling, max_tokens=MAX_TOKENS)
    assert spec.hosted
    host = replace(
        spec.hosted, attempts=1, check_modes=False, timeout=min(spec.hosted.timeout, LONGEST_TIMEOUT)
    )
    chat, markers = chat_for(spec, MESSAGES, Mode(mode)), (spec.markers.open, spec.markers.close)
    # The store stays as it is, and a new engine does not wait out a pause that the last mode was asked for.
    with TemporaryDirectory() as folder:
        async with open_hosted(host, markers, Spending(Path(folder), None), Halt()) as engine:
            generation = await engine.generate(Request(host.source, (), sampling, chat=chat))
    fits = fits_mode(chat, generation, markers)
    if fits is False and spec.hosted.check_modes:
        fault, remedy = describe_misfit(chat)
        return RunError(f"The key and the model work, but not the switch for {mode}: it {fault}. {remedy}")
    switch = "the switch works" if fits else "the reply does not show that the switch does"
    served = f" It answers as {generation.served_by!r}." if generation.served_by else ""
    return f"{spec.id}, {mode}: the key and the model work, and {switch}.{served}"
