"""The numbers and claims that apply to some results, their verdicts, and the exit status."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hrbench.claims.quantities import AVERAGE, Cell, Quantity
from hrbench.claims.reading import Claim, chosen
from hrbench.data.sources import dataset_digest, recorded_fields
from hrbench.errors import Exit, some
from hrbench.manifests.catalog import Catalog
from hrbench.reference.folder import Reference, conflicts, read_reference
from hrbench.reference.table import Number
from hrbench.results.known_datasets import dataset_spec
from hrbench.results.names import KINDS
from hrbench.results.opening import Results
from hrbench.results.references import SIZES
from hrbench.results.study_json import ResultsDescription
from hrbench.stats.intervals import Estimator
from hrbench.stats.sample import NEARLY_ALL
from hrbench.stats.samples import Samples, cap_note
from hrbench.stats.significance import EvidenceStandard, Scope
from hrbench.text.blocks import Note
from hrbench.verify.claim_verdicts import ClaimVerdict, judge_claims
from hrbench.verify.number_verdicts import NumberVerdict, judge_numbers

PROBLEM_FIELDS = ("domain", "hub", "download", "columns", "where", "errata", "files")
"""The fields that decide a dataset's problems. A study may lay them out and grade them in its own way."""
SNAPSHOT = "snapshot answer them all, name it in hosted.model, and change hosted.stored_as if set"
PROVIDER = "provider answer them all, name it in hosted.fields, as in provider: {only: [NAME]} at OpenRouter"
MIXTURES = (("served_by", "judged_by", "as", SNAPSHOT), ("providers", "judge_providers", "through", PROVIDER))
"""The provenance fields for a run's replies and its judge's, with the words for a mixed one."""


@dataclass(frozen=True)
class Verification:
    estimator: Estimator
    standard: EvidenceStandard
    strict: bool
    """True if an inconclusive verdict fails too."""
    numbers: Sequence[NumberVerdict]
    claims: Sequence[ClaimVerdict]
    warnings: Sequence[Note]
    not_selected: Mapping[str, Sequence[Cell]]
    """For each claim that the selection leaves out, the runs that it lacks."""
    other_numbers: Sequence[Number]
    other_claims: Sequence[Claim]
    """The reference's numbers and claims that are not selected."""

    @property
    def samples(self) -> Samples:
        return self.estimator.samples

    @property
    def description(self) -> ResultsDescription:
        return self.samples.description

    @property
    def binding(self) -> list[str]:
        """The verdicts that the exit status depends on."""
        numbers = self.numbers if self.description.held_to_numbers else []
        claims = [each for each in self.claims if each.claim.predicate]
        return [*(each.verdict for each in numbers), *(each.verdict for each in claims)]

    @cached_property
    def coverage(self) -> dict[str, int]:
        """How many of the selected runs the reference speaks of. A run's repeats count as one."""
        samples, planned = self.samples, self.samples.planned.keys()
        stated = {each.number.quantity for each in self.numbers}
        claimed = {quantity for each in self.claims for quantity in each.claim.quantities()}
        tested = [each.claim for each in self.claims if each.claim.predicate and each.verdict != "missing"]
        judged = {each.number.quantity for each in self.numbers if each.verdict != "missing"}
        judged.update(quantity for claim in tested for quantity in claim.quantities())
        return {
            "runs": len(planned),
            "with_own_number": len(planned & {own[0] for own in map(samples.cells, stated) if len(own) == 1}),
            "in_a_number": len(planned & samples.needs(stated)),  # In an average or as a baseline too.
            "in_a_claim": len(planned & samples.needs(claimed)),
            "numbers_not_selected": len(self.other_numbers),
            "claims_not_selected": len(self.other_claims),
            "unchecked": len(planned - samples.needs(judged)),
        }

    @property
    def status(self) -> Exit:
        verdicts, gaps = set(self.binding), self.samples.gaps
        if verdicts & {"differs", "contradicted"} or any(gap.kind == "failed" for gap in gaps):
            return Exit.FAILED
        if "missing" in verdicts or gaps or not verdicts:
            return Exit.MISSING
        return Exit.FAILED if self.strict and "inconclusive" in verdicts else Exit.OK


def verify(results: Results, scope: Scope | None = None, *, strict: bool = False) -> Verification:
    """Holds results to their references. Settled results are tested at the level of their last look."""
    description, stopping = results.description, results.description.stopping
    caveats = [*(caveat.text for caveat in results.caveats), *_dataset_warnings(description)]
    samples = Samples(results)
    estimator = Estimator(samples)
    models = list({run.model for run in description.runs})
    reference = read_reference(results.references, results.names, models[0] if len(models) == 1 else None)

    def unselected(quantities: Iterable[Quantity]) -> list[Cell]:
        return [
            cell for cell in samples.needs(quantities) if description.study and cell not in samples.planned
        ]

    named = chosen(reference.claims, description.selectors.get("claim", ()))
    standard = EvidenceStandard(scope or "population")
    if stopping:
        standard = EvidenceStandard(scope or stopping.scope, stopping.looks[-1].level)
    numbers = [number for number in reference.numbers if not (stopping or unselected([number.quantity]))]
    claims = [claim for claim in named if not unselected(claim.quantities())]
    stated, claimed = {each.quantity for each in numbers}, {q for each in claims for q in each.quantities()}
    warnings = [
        *caveats,
        *_study_warnings(description),
        *_repeat_warnings(samples),
        *filter(None, [cap_note(samples, stated | claimed)]),
        *_reference_warnings(reference, samples),
    ]
    return Verification(
        estimator,
        standard,
        strict,
        judge_numbers(numbers, estimator),
        judge_claims(claims, estimator, standard),
        [Note(text, "caveat" if text in caveats else "warning") for text in dict.fromkeys(warnings)],
        {claim.id: cells for claim in named if (cells := unselected(claim.quantities()))},
        [number for number in reference.numbers if number.quantity not in stated],
        [claim for claim in reference.claims if claim not in claims],
    )


def _dataset_warnings(description: ResultsDescription) -> Iterator[str]:
    """Warns where a study's dataset has the name of a built-in one, and other problems."""
    used = {run.dataset for run in description.runs if description.study}
    for id in sorted(used.intersection(Catalog().ids("dataset"))):
        spec = dataset_spec(id)
        info, theirs = description.datasets[id], (description.settings or {}).get("datasets", {}).get(id)
        ours = recorded_fields(spec, dataset_digest(spec) if spec.path else None)
        fields = [name for name in PROBLEM_FIELDS if theirs and theirs.get(name) != ours.get(name)]
        if info.size not in (None, spec.rows):
            fields.append(f"size ({info.size:,} problems, not {spec.rows:,})")
        if info.replaced_by or not fields:
            continue
        if fields == ["files"] and not spec.path:
            yield f"The dataset {id} was read from a local copy, which is not compared with the built-in one."
        else:
            yield f"The dataset {id} differs from the built-in one of that name, in: {', '.join(fields)}."


def _repeat_warnings(samples: Samples) -> Iterator[str]:
    repeated = {cell: sample for cell, sample in samples.by_cell.items() if sample.repeats > 1}
    greedy = list(filter(samples.description.is_greedy, repeated))
    copied = [cell for cell, sample in repeated.items() if sample.copies.mean() >= NEARLY_ALL]
    alike = "are nearly identical in lengths and grades. They count in the mean, but say nothing of noise"
    rounded = "are greedy (temperature 0), so they show only one machine's rounding"
    for cells, text in ((greedy, rounded), (copied, alike)):
        if cells:
            yield f"The repeats of {some([' '.join(cell) for cell in cells], 1)} {text}."


def _study_warnings(description: ResultsDescription) -> Iterator[str]:
    for kind, infos in (("models", description.models), ("datasets", description.datasets)):
        if replaced := [f"{info.name} by {info.replaced_by}" for info in infos.values() if info.replaced_by]:
            yield f"The {kind} were replaced, so this says nothing of the originals: {', '.join(replaced)}."
    if description.overrides:
        yield f"Settings were overridden: {', '.join(description.overrides).removesuffix('.')}."
    for replies, verdicts, word, remedy in MIXTURES:
        served: dict[str, set[str]] = defaultdict(set)
        for run in description.runs:
            served[f"The replies of {run.model}"].update(run.provenance.get(replies, ()))
            served["The judge's verdicts"].update(run.provenance.get(verdicts, ()))
        for what, names in served.items():
            if len(names) > 1:
                listed = " and ".join(f"{word} {name}" for name in sorted(names))
                yield f"{what} are a mixture: its host answered {listed}. To have one {remedy}."
    if not description.held_to_numbers:
        yield "This study is held to the claims only. Its distance from the numbers fails nothing."


def _reference_warnings(reference: Reference, samples: Samples) -> Iterator[str]:
    names = samples.names
    for first, second in conflicts(reference.numbers):
        yield (
            f"{second.origin}: {second.value.text} for the {second.quantity.kind.label} of "
            f"{names.subject(second.quantity)} conflicts with {first.value.text} at {first.origin}. "
            "Both are checked. Remove the wrong one."
        )
    if samples.description.study:
        for id, fields in (samples.description.settings or {}).get("datasets", {}).items():
            if fields.get("where") and reference.numbers and id not in samples.sizes:
                yield (
                    f"`where` keeps only some problems of {id}, and the reference does not say how many its "
                    f"numbers are about. Say so in its {SIZES}."
                )
        for id in (cell.dataset for cell, sample in samples.by_cell.items() if not sample.population):
            yield f"The size of {id} is not known, so its runs count as partial. Give its manifest `rows`."
        yield from (f"{n.origin}: not checked: {n.unknown}" for n in reference.numbers if n.unknown)
        for claim in reference.claims:
            for cell in samples.needs(claim.quantities()):
                for kind, name in zip(KINDS, cell, strict=True):
                    if not names.find(kind, name):
                        yield f"Claim {claim.id} is not checked: {names.unknown(kind, name)}"
    elif not samples.description.average_over:
        for model in sorted({n.quantity.model for n in reference.numbers if n.quantity.dataset == AVERAGE}):
            yield f"With no study, the average of {model} is over {', '.join(samples.averaged(model))}."
