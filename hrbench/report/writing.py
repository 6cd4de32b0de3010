"""Writes everything that the `report` stage leaves in a results folder."""

from dataclasses import asdict, replace
from pathlib import Path

from hrbench.base.csv_tables import write_sheet
from hrbench.base.files import replacing, write_json
from hrbench.report.evidence import settling
from hrbench.report.examples import read_example
from hrbench.report.failures import Failures
from hrbench.report.latex import to_latex
from hrbench.report.page import render
from hrbench.report.plots import Plots
from hrbench.report.tables import Entries, build_tables
from hrbench.report.tradeoffs import Tradeoffs
from hrbench.results.opening import open_folder
from hrbench.study.study import Study
from hrbench.verify.display import sentences
from hrbench.verify.display.export import to_json, to_markdown
from hrbench.verify.display.verdict_text import VERDICTS
from hrbench.verify.reference.namesakes import COPY, choose_reference, keep_copy
from hrbench.verify.verification import verify

WRITTEN = {"tables": ("csv", "tex"), "figures": ("csv", "pdf", "svg")}
LINKED = ("runs.csv", "problems.csv", "failures.csv", "verdicts.md", "verdicts.json", "study.json")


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
    tables, tradeoffs = build_tables(verification, entries), Tradeoffs(verification, entries)
    views = {model: found for model in entries.models if (found := tradeoffs.views(model))}
    plots = Plots(verification, entries)
    figures = {"scale": plots.scale(), "training": plots.training(), "curves": plots.curves()}
    settled = settling(verification.stopping) if verification.stopping else None
    cases = Failures(results.problems, verification).cases(entries.layout["failure_cases"])

    for name, suffixes in WRITTEN.items():
        (folder / name).mkdir(exist_ok=True)
        for stale in [path for suffix in suffixes for path in (folder / name).glob(f"*.{suffix}")]:
            stale.unlink()
    every_view = [view for own in views.values() for view in own]
    for table in [*tables, *(view.table for view in every_view)]:
        write_sheet(table.to_frame(), folder / "tables" / f"{table.id}.csv")
        _write(folder / "tables" / f"{table.id}.tex", to_latex(table, verification.names))
    for figure in [
        *(view.figure for view in every_view if view.figure),
        *(figure for own in figures.values() for figure in own),
        *(settled.figures if settled else ()),
    ]:
        figure.write(folder / "figures")
    page = render(
        verification,
        verdict_text,
        tables=tables,
        views=views,
        settled=settled,
        cases=[
            (case, read_example(folder, results.problems.iloc[list(case.example)]) if case.example else None)
            for case in cases
        ],
        files=[name for name in LINKED if (folder / name).exists()],
        **figures,
    )
    _write(folder / "report.html", page)


def _write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        # A model can emit half of a surrogate pair, which UTF-8 cannot hold.
        partial.write_text(text, encoding="utf-8", errors="replace")
