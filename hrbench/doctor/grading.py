"""What loading and grading need: datasets, the judge's key and the sandbox."""

from collections.abc import Iterator
from functools import partial

import huggingface_hub

from hrbench.data.hub import gated_fault, local_copy_advice, offline_fault
from hrbench.data.sources import copy_at_hand
from hrbench.data.spec import DatasetSpec
from hrbench.doctor.missing import Missing, retirement
from hrbench.domains.rules import domain_of
from hrbench.graders.code.sandbox import sandbox_problem
from hrbench.jobs.remaining import Remaining
from hrbench.study.runs import distinct

WITHOUT_JUDGE = "grade by the rules alone with --judge=false; the report says so."


def data_lacks(remaining: Remaining) -> Iterator[Missing]:
    for job in remaining.jobs.of("data"):
        if not job.receipt.exists():
            yield from _source_lacks(remaining.plan.study.datasets[job.dataset])


def _source_lacks(spec: DatasetSpec) -> Iterator[Missing]:
    """Reports what is known without a network. The `data` job soon shows whether a download works."""
    lack, advice = partial(Missing, "Data", datasets=(spec.id,)), local_copy_advice("dataset", spec.id)
    if spec.path:
        if not spec.path.exists():
            yield lack(f"{spec.path} does not exist. Correct its `path`.")
        return
    is_offline = huggingface_hub.is_offline_mode()
    is_locked = spec.hub and spec.hub.gated and not huggingface_hub.get_token()
    if not (is_offline or is_locked) or copy_at_hand(spec):
        return
    if not spec.hub:
        text = "It has yet to be downloaded. HF_HUB_OFFLINE does not forbid that, but it takes a network."
        yield lack(f"{text} {advice}", blocks=False)
        return
    causes = [gated_fault("dataset", spec.hub.repo)] if is_locked else []
    causes += [offline_fault("dataset", spec.hub.repo, spec.hub.commit)] if is_offline else []
    yield lack(" ".join([*causes, advice]))


def grading_lacks(remaining: Remaining, *, sandbox: bool) -> Iterator[Missing]:
    study = remaining.plan.study
    datasets = [study.datasets[id] for id in distinct(remaining.ungraded, "dataset")]
    for spec in datasets:
        if not ((judge := study.judge_of(spec.id)) and (host := judge.model.hosted)):
            continue
        needed = spec.id in distinct(remaining.unjudged, "dataset")
        if fault := host.key_fault():
            text = f"The judge's key: {fault} Or {WITHOUT_JUDGE}"
            if not needed:
                text += " The store has earlier judgements, so the key is needed only if one is lacking."
            yield Missing("Keys", text, datasets=(spec.id,), blocks=needed)
        if needed:
            remedy = (
                f"Name another judge with --set judge.model={host.successor or 'ID'}, or {WITHOUT_JUDGE} "
                "Verdicts that are in the store stay usable."
            )
            yield from retirement(judge.model, remedy, datasets=(spec.id,))
    contained = tuple(
        spec.id for spec in datasets if domain_of(spec.domain).runs_programs and spec.grading.sandbox
    )
    if contained and sandbox and (fault := sandbox_problem()):
        yield Missing("Sandbox", fault, datasets=contained)
