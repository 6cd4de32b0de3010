"""What `hrbench verify` and `Results.verify` both do, so that the shell and Python give one answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hrbench.base.concurrency import all_cores
from hrbench.errors import Exit
from hrbench.reference.summary_table import read_summary
from hrbench.results.opening import Results, open_results, refuse_other_study
from hrbench.results.problems import PROBLEMS
from hrbench.results.references import locate
from hrbench.results.stopping import Scope
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection
from hrbench.text.blocks import Section
from hrbench.text.markdown import to_markdown
from hrbench.text.terminal import write
from hrbench.verify.display import export
from hrbench.verify.display.sentences import text_of
from hrbench.verify.display.terminal import verdict_blocks
from hrbench.verify.regrade.disagreements import Regrading
from hrbench.verify.verification import Verification, verify
from hrbench.workflow.study_results import own_results, planned_study

NOTHING_ASKED = "These results state no number or claim, so the lack of a verdict fails nothing."


@dataclass(frozen=True)
class Verdicts:
    verification: Verification
    regrading: Regrading | None
    only_regrade: bool = False
    """True if grading again checked something, and neither the results nor their reader ask for more."""

    @property
    def status(self) -> Exit:
        status = self.verification.status
        if status is Exit.MISSING and self.only_regrade:
            status = Exit.OK
        return self.regrading.status(status, strict=self.verification.strict) if self.regrading else status

    def to_json(self) -> dict[str, Any]:
        document = export.to_json(self.verification, text_of(self.verification)) | {
            "status": int(self.status)
        }
        return document | ({"regrade": self.regrading.to_json()} if self.regrading else {})

    def to_markdown(self) -> str:
        text = to_markdown([export.review(self.verification.description, text_of(self.verification))])
        if self.regrading:
            text += "\n" + to_markdown([Section("Grading again", list(self.regrading.blocks()))], level=2)
        return text

    def print(self) -> None:
        write(*verdict_blocks(text_of(self.verification)))
        if self.regrading:
            write("", *self.regrading.blocks())


def verify_results(
    source: Path | Results | None,
    selection: Mapping[str, Any],
    references: Sequence[str] = (),
    *,
    scope: Scope | None = None,
    regrade: bool = False,
    strict: bool = False,
) -> Verdicts:
    """Verifies results. Without a `source`, they are the selected study's own.

    Results that belong to no study are held to the default study, unless a reference is named for them.
    """
    stored = None if source is None else open_results(source, references=(), read_summary=read_summary)
    study = None
    if not stored or selection or not (references or stored.stored.description.study):
        chosen = Selection.from_config(selection)
        if stored and "study" not in selection and stored.stored.path.name != PROBLEMS:
            refuse_other_study(stored.stored.description, chosen.study)
        plan = make_plan(chosen)
        study = planned_study(plan, binding=not stored or "study" in selection)
    results = open_results(stored or own_results(plan), study, list(map(locate, references)) or None)
    if not regrade:
        return Verdicts(verify(results, scope, strict=strict), None)
    from hrbench.verify.regrade.rows import regrade as grade_again

    regrading = grade_again(
        results.with_rows(), study.datasets if study and (selection or not stored) else None, all_cores()
    )
    verification = verify(results := regrading.applied_to(results), scope, strict=strict)
    if stored and stored.description.imported and not (selection or references):
        # Nobody asked for the default study's runs, so it is no fault that an import lacks them.
        is_lacking = bool(results.unusable)
    else:
        is_lost = results.description.reference and not results.references
        is_lacking = bool(references or is_lost or verification.binding or verification.samples.gaps)
    if is_lacking or not (regrading.graded or regrading.recounted):
        return Verdicts(verification, regrading)
    regrading = replace(regrading, notes=[*regrading.notes, NOTHING_ASKED])
    return Verdicts(verification, regrading, only_regrade=True)
