"""What generating and training need: keys, weights, programs and GPUs."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec

import huggingface_hub

from hrbench.base.extras import install_command
from hrbench.data.hub import cached, local_copy_advice, offline_fault
from hrbench.doctor.gpus import compiler_lacks, gpu_lacks
from hrbench.doctor.missing import Missing, retirement
from hrbench.engines.devices import Gpu
from hrbench.jobs.remaining import Remaining
from hrbench.models.files import commit_of
from hrbench.models.size import size_of

TRAINING = ("torch", "transformers", "trl", "peft", "accelerate", "datasets")
TOKENIZER, WEIGHTS = "tokenizer.json", "model*.safetensors"


def model_lacks(remaining: Remaining, model: str, gpus: Sequence[Gpu] | None) -> Iterator[Missing]:
    """Reports what a model's remaining jobs lack. `gpus` is None if they run on other machines."""
    study = remaining.plan.study
    spec, kind = study.models[model], study.local_engine
    if spec.hosted:
        if fault := spec.hosted.key_fault():
            yield Missing("Keys", fault, (model,))
        yield from retirement(spec, "Serve it from its open weights (docs/models.md).", (model,))
        return
    if spec.path and not any(spec.path.glob("*.safetensors")):
        text = f"{spec.path} has no *.safetensors file. Correct the model's `path`."
        yield Missing("Weights", text, (model,))
    if not spec.path and huggingface_hub.is_offline_mode():
        yield from _cache_lacks(remaining, model)
    trainers = [job for job in remaining.weight_trainers if job.model == model]
    if missing := missing_packages(TRAINING if trainers else kind.packages):
        text = f"{', '.join(missing)}: not installed. Run `{install_command('local')}`."
        yield Missing("Programs", text, (model,))
    if not kind.takes_gpus and gpus is not None and not gpus and spec.dtype != "float32":
        text = (
            f"There is no GPU, and most processors are slow in {spec.dtype}. If you have the memory for "
            f"weights of twice the size, add --set overrides.models.{model}.dtype=float32."
        )
        yield Missing("Speed", text, (model,), blocks=False)
    if not _starts_server(remaining, model):
        return
    if fault := kind.lacking_program():
        yield Missing("Programs", fault, (model,))
    if gpus is None:
        return
    recipes = [study.recipes[job.trainings[0].recipe] for job in trainers]
    yield from gpu_lacks(spec, study.engine.arguments, recipes, gpus)
    if gpus:
        yield from compiler_lacks(model, training=bool(trainers))
    if gpus and trainers and size_of(spec).linear_attention and missing_packages(["fla"]):
        text = (
            "flash-linear-attention is not installed, so training will be several times slower. "
            f"Run `{install_command('vllm')}`."
        )
        yield Missing("Programs", text, (model,), blocks=False)


def must_fetch_weights(remaining: Remaining, model: str) -> bool:
    """Whether a job will load weights that the hub's cache lacks. None does if `engine.url` serves them."""
    plan, spec = remaining.plan, remaining.plan.study.models[model]
    if spec.path or spec.hosted:
        return False
    loads = _starts_server(remaining, model) or not plan.study.local_engine.is_server
    return loads and not cached("model", str(spec.hub), commit_of(spec, plan.store), [WEIGHTS])


def _cache_lacks(remaining: Remaining, model: str) -> Iterator[Missing]:
    spec = remaining.plan.study.models[model]
    repository, commit = str(spec.hub), commit_of(spec, remaining.plan.store)
    if must_fetch_weights(remaining, model) or not cached("model", repository, commit, [TOKENIZER]):
        text = f"{offline_fault('model', repository, commit)} {local_copy_advice('model', model)}"
        yield Missing("Weights", text, (model,))


def _starts_server(remaining: Remaining, model: str) -> bool:
    runs = {run for run in remaining.unanswered if run.model == model}
    return any(job.gpus for job in remaining.jobs.of("rollout") if runs.intersection(job.runs))


def missing_packages(names: Sequence[str]) -> list[str]:
    return [name for name in names if not find_spec(name)]
