"""Fills the templates of `report.html`."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hrbench.base.files import MADE_AGAIN, reading
from hrbench.errors import Exit
from hrbench.report import glossary
from hrbench.report.evidence import bar
from hrbench.report.examples import excerpt, gold_answer, show_command
from hrbench.report.provenance import departure_rows, provenance_rows
from hrbench.report.settings import Settings
from hrbench.results.study_json import FILE_NAME
from hrbench.text.blocks import counted
from hrbench.verify.display import sentences
from hrbench.verify.display.verdict_text import SUMMARY, ClaimRow, NumberRow, VerdictText
from hrbench.verify.verification import Verification

_WORD = r"""[^\s/:'"<>,;()=]+"""
_FOLDERS = re.compile(rf"(?<![\w/.>~)\]}}-])(?<!:(?=//))/(?:{_WORD}(?: (?!-){_WORD}){{0,2}}/)+")


def render(verification: Verification, verdicts: VerdictText, **parts: Any) -> str:
    description, names = verification.description, verification.names
    selection = [
        f"--{name}={','.join(value)}" for name, value in description.selectors.items() if name != "limit"
    ]
    abouts = {names.show("method", info.sweep or id): info.about for id, info in description.methods.items()}
    methods = [glossary.Term(name, about, re.escape(name)) for name, about in abouts.items() if about]
    confirmed = {"reproduced", "holds"} & set(verification.binding)
    tone = {Exit.OK: "good" if confirmed else "open", Exit.FAILED: "bad"}.get(verdicts.status, "open")
    # With nothing to hold them against, the results are the outcome.
    unchecked = not (verdicts.applies or verdicts.numbers or verdicts.claims)
    with reading(f"{FILE_NAME}: settings", MADE_AGAIN):
        own = Settings(description, names)
        settings = {
            part.__name__: list(part())
            for part in (own.study, own.models, own.datasets, own.methods, own.prompts)
        }
    return (
        _environment()
        .get_template("report.html")
        .render(
            description=description,
            names=names,
            verdicts=verdicts,
            summary=[note.text for note in verdicts.of_kind(*SUMMARY)],
            warnings=list(verification.warnings),
            unchecked=unchecked,
            tone="plain" if unchecked else tone,
            command=sentences.command(verification, selection),
            numbers=_worst_first(verdicts.numbers),
            claims=_worst_first(verdicts.claims),
            stopping=verification.stopping,
            gaps=sorted(verification.gaps, key=lambda gap: gap.kind == "absent"),
            with_failed_problems=[run for run in description.runs if run.failed_problems and not run.failure],
            settings=settings,
            departures=departure_rows(description, names),
            provenance=provenance_rows(description, names),
            words=glossary.Definitions(glossary.terms()),
            method_names=glossary.Definitions(methods),
            version=version("hrbench"),
            **parts,
        )
    )


def _worst_first(rows: Sequence[NumberRow] | Sequence[ClaimRow]) -> list[NumberRow | ClaimRow]:
    every: list[NumberRow | ClaimRow] = [*rows]
    return sorted(every, key=lambda row: sentences.ORDER.index(row.verdict))


def _without_folders(value: object) -> object:
    """Hides the folders of absolute paths, which may name the user. Escaped replies stay whole."""
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return _FOLDERS.sub("<path>/", str(value)) if is_plain else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hrbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_without_folders,
    )
    environment.filters.update(bar=bar, counted=counted, excerpt=excerpt, thousands="{:,.0f}".format)
    environment.globals.update(gold_answer=gold_answer, show_command=show_command)
    return environment
