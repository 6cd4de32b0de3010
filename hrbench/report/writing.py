"""Writes everything that the `report` stage leaves in a results folder."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from hrbench.base.csv_tables import write_sheet
from hrbench.base.files import replacing, write_json
from hrbench.errors import Exit
from hrbench.report.failures import Case, failure_cases
from hrbench.report.latex import to_latex
from hrbench.report.plots import Plots
from hrbench.report.provenance import departure_rows, provenance_rows
from hrbench.report.tables import Entries, Table, build_tables
from hrbench.results.opening import open_folder
from hrbench.study.study import Study
from hrbench.verify.display import sentences
from hrbench.verify.display.export import to_json, to_markdown
from hrbench.verify.display.verdict_text import VERDICTS, VerdictText
from hrbench.verify.reference.namesakes import COPY, choose_reference, keep_copy
from hrbench.verify.verification import Verification, verify


def write_report(folder: Path, study: Study | None = None) -> None:
    """With its `study`, as in the workflow, the folder's copy of the reference is brought up to date."""
    results = open_folder(folder)
    if study:
        results = replace(results, reference=study.reference_folder)
        keep_copy(results.reference, folder)
    elif not (folder / COPY).exists():
        keep_copy(choose_reference(results)[0], folder)
    verification = verify(results)
    verdict_text = sentences.text_of(verification)
    write_json(folder / VERDICTS, to_json(verification) | {"account": asdict(verdict_text)})
    _write(folder / "verdicts.md", to_markdown(verification))
    entries = Entries(verification)
    tables = build_tables(verification, entries)
    (folder / "tables").mkdir(exist_ok=True)
    for stale in [*folder.glob("tables/*.csv"), *folder.glob("tables/*.tex")]:
        stale.unlink()
    for table in tables:
        write_sheet(table.to_frame(), folder / "tables" / f"{table.id}.csv")
        _write(folder / "tables" / f"{table.id}.tex", to_latex(table, verification.names))
    cases = failure_cases(results.problems, verification, folder)
    _write(
        folder / "report.html", _page(verification, verdict_text, tables, Plots(verification, entries), cases)
    )


def _page(
    verification: Verification,
    verdict_text: VerdictText,
    tables: Sequence[Table],
    plots: Plots,
    cases: Sequence[Case],
) -> str:
    environment = Environment(
        loader=PackageLoader("hrbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    description = verification.description
    selection = [
        f"--{name}={','.join(value)}" for name, value in description.selectors.items() if name != "limit"
    ]
    return environment.get_template("report.html").render(
        description=description,
        names=verification.names,
        tone={Exit.OK: "good", Exit.FAILED: "bad"}.get(verdict_text.status, "open"),
        headline=verdict_text.headline,
        summary=verdict_text.summary,
        warnings=verdict_text.warnings,
        command=sentences.command(verification, selection),
        # What needs a reader's attention comes first.
        numbers=sorted(verdict_text.numbers, key=lambda row: sentences.ORDER.index(row.verdict)),
        claims=sorted(verdict_text.claims, key=lambda row: sentences.ORDER.index(row.verdict)),
        gaps=sentences.gap_lines(verification, None),
        tables=tables,
        plotted=[verification.names.show("dataset", name) for name in plots.datasets],
        flags=list(dict.fromkeys(run.flag for run in description.runs if run.flag)),
        tradeoffs=plots.tradeoffs(),
        scale=plots.scale(),
        training=plots.training(),
        curves=plots.curves(),
        cases=cases,
        departures=departure_rows(description),
        provenance=provenance_rows(description),
        version=version("hrbench"),
    )


def _write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        # A model can emit half of a surrogate pair, which UTF-8 cannot hold.
        partial.write_text(text, encoding="utf-8", errors="replace")
