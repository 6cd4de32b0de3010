"""What generating and training need: keys, weights, programs and GPUs."""

import math
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from hrbench.doctor.lack import Lack
from hrbench.engines.devices import Gpu
from hrbench.engines.vllm_server import find_vllm
from hrbench.extras import install_command
from hrbench.models.spec import ModelSpec
from hrbench.study.backlog import Backlog

SMALLEST_GPU_JOB_GB = 1
GENERATING = ("torch", "transformers")
TRAINING = (*GENERATING, "trl", "peft", "accelerate", "datasets")


def model_lacks(backlog: Backlog, model: str, gpus: Sequence[Gpu] | None) -> Iterator[Lack]:
    """`gpus` is None where the jobs run on other machines."""
    study = backlog.plan.study
    spec, runs = study.models[model], {run for run in backlog.unanswered if run.model == model}
    if spec.hosted:
        if fault := spec.hosted.key_fault():
            yield Lack("Keys", fault, (model,))
        return
    if spec.path and not any(spec.path.glob("*.safetensors")):
        yield Lack("Weights", f"{spec.path} has no *.safetensors file. Correct the model's `path`.", (model,))
    trainers = [job for job in backlog.untrained if job.model == model]
    needed = TRAINING if trainers else GENERATING if study.engine.kind == "transformers" else ()
    if missing := missing_packages(needed):
        text = f"{', '.join(missing)}: not installed. Run `{install_command('local')}`."
        yield Lack("Programs", text, (model,))
    if not any(job.gpus for job in backlog.jobs.of("rollout") if runs.intersection(job.runs)):
        return
    if not find_vllm():
        yield Lack(
            "Programs",
            f"vLLM is not installed. Run `{install_command('vllm')}`, or name a running server "
            "with set=engine.url=URL.",
            (model,),
        )
    if gpus is None or spec.gpu_memory_gb < SMALLEST_GPU_JOB_GB:
        return
    if fault := _serving_fault(spec, gpus):
        yield Lack("GPUs", fault, (model,))
    if greedy := [job for job in trainers if job.gpus > len(gpus)]:
        remedy = "Run it on a machine with that many, or on a cluster (docs/clusters.md)."
        if gpus:
            remedy = (
                f"Use set=overrides.training.*.processes={len(gpus)}, which also makes each step smaller, "
                "or a cluster (docs/clusters.md)."
            )
        most = max(job.gpus for job in greedy)
        yield Lack(
            "GPUs", f"Training needs {most} GPUs at once, and there {_there(gpus)}. {remedy}", (model,)
        )


def missing_packages(names: Sequence[str]) -> list[str]:
    return [name for name in names if not find_spec(name)]


def _serving_fault(spec: ModelSpec, gpus: Sequence[Gpu]) -> str | None:
    sizes = sorted((gpu.memory_gb or float("inf") for gpu in gpus), reverse=True)

    def fits(count: int) -> bool:
        # Tensor parallelism gives each GPU an equal part, so the smallest one decides.
        return count <= len(sizes) and sizes[count - 1] * count >= spec.gpu_memory_gb

    if fits(spec.gpus):
        return None
    remedy = "Run it on another machine, or on a cluster (docs/clusters.md)."
    if count := next((count for count in (1, 2, 4, 8) if fits(count)), None):
        remedy = f"It fits on {count}: use set=overrides.models.{spec.id}.gpus={count}."
    count_needed = "1 GPU" if spec.gpus == 1 else f"{spec.gpus} GPUs"
    each = math.ceil(spec.gpu_memory_gb / spec.gpus)
    return f"It needs {count_needed} of about {each} GB, and there {_there(gpus)}. {remedy}"


def _there(gpus: Sequence[Gpu]) -> str:
    if not gpus:
        return "is none"
    kinds = dict.fromkeys(gpu.name + (f", {gpu.memory_gb:.0f} GB" if gpu.memory_gb else "") for gpu in gpus)
    return f"{'is' if len(gpus) == 1 else 'are'} {len(gpus)} ({'; '.join(kinds)})"
