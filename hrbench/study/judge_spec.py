"""A study's `judge` block as typed objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hrbench.data.spec import DatasetSpec
from hrbench.domains.rules import domain_of
from hrbench.engines.request import Sampling
from hrbench.models.prompts import Prompt
from hrbench.models.spec import ModelSpec
from hrbench.study.study_catalog import StudyCatalog


@dataclass(frozen=True)
class JudgeSpec:
    """An LLM judge. The fields that are compared are those that can change a verdict."""

    model: ModelSpec
    prompt: Prompt
    characters: Mapping[str, int]
    """How many characters the judge sees of `problem`, `reference` and `response`."""
    max_tokens: int
    datasets: tuple[str, ...] = field(compare=False)
    enabled: bool = field(compare=False)
    published_with: str | None = field(default=None, compare=False)


def read_judge(catalog: StudyCatalog, datasets: Mapping[str, DatasetSpec]) -> JudgeSpec:
    study, load = catalog.study, catalog.overridden
    fields = study.fields["judge"]
    model = ModelSpec.from_manifest(load("model", fields["model"], study.where("judge", "model")))
    if not model.hosted:
        raise study.fault("judge", "model", message=f"{model.id} has no `hosted` block. Give it one.")
    model.check_sampling(Sampling(**model.sampling))
    if successor := model.hosted.successor:
        catalog.find("model", successor, f"model {model.id}: hosted.successor")
    for id in fields["datasets"]:
        catalog.find("dataset", id, study.where("judge", "datasets"))
        if id in datasets and domain_of(datasets[id].domain).runs_programs:
            raise study.fault("judge", "datasets", message=f"{id} is graded by its tests. Remove it.")
    prompt = load("prompt", fields.get("prompt", "judge"), study.where("judge", "prompt"))
    return JudgeSpec(
        model,
        Prompt.from_fields(prompt.id, prompt.fields, prompt.layers[-1].origin),
        fields.get("characters", {}),
        fields.get("max_tokens", 256),
        tuple(fields["datasets"]),
        fields.get("enabled", True),
        fields.get("published_with"),
    )
