"""Writes everything that the `report` stage leaves in a results folder."""

from dataclasses import replace
from pathlib import Path

from hrbench.base.csv_tables import write_sheet
from hrbench.base.files import write_json, write_text
from hrbench.explore.recommendation import recommend
from hrbench.report.latex import to_latex
from hrbench.report.page import render
from hrbench.report.plots import other_plots
from hrbench.report.tables import Entries
from hrbench.report.tradeoffs import View, views
from hrbench.results.opening import open_results
from hrbench.results.references import COPY, keep_copy
from hrbench.results.report_files import replace_report_files
from hrbench.results.stopping import STOPPING, write_stopping
from hrbench.text.markdown import to_markdown
from hrbench.verify.display import sentences
from hrbench.verify.display.export import review, to_json
from hrbench.verify.display.verdict_text import VERDICTS
from hrbench.verify.verification import verify


def write_report(folder: Path) -> None:
    results = open_results(folder)
    if not (folder / COPY).exists():
        keep_copy(next(iter(results.references), None), folder)
    verification = verify(results)
    verdicts = replace(sentences.text_of(verification), charged=float(results.problems["tokens"].sum()))
    if not (verdicts.numbers or verdicts.claims):
        verdicts = replace(verdicts, recommended=[each.sentence for each in recommend(results)])
    write_json(folder / VERDICTS, to_json(verification, verdicts) | {"account": verdicts.to_json()})
    write_text(folder / "verdicts.md", to_markdown([review(results.description, verdicts)]))
    if stopping := results.description.stopping:
        write_stopping(folder / STOPPING, stopping)

    entries = Entries(verification)
    tables, tradeoffs = entries.tables(), {id: own for id in entries.models if (own := views(entries, id))}
    every_view = [view for own in tradeoffs.values() for view in own]
    # Whoever gives a price is choosing what to serve, and so also needs the time that an answer takes.
    priced = [id for id in entries.models if results.description.models[id].price]
    timed = [View(entries, id, entries.datasets(id), "seconds") for id in priced]
    plots = other_plots(entries, stopping)
    for name, own in (("tradeoffs", every_view), ("seconds", timed)):
        plots[name] = [view.plot for view in own if view.plot]
    written: list[Path] = []
    for table in [*tables, *(view.table for view in every_view)]:
        write_sheet(table.to_frame(), sheet := folder / "tables" / f"{table.id}.csv")
        write_text(latex := sheet.with_suffix(".tex"), to_latex(table, results.names))
        written += [sheet, latex]
    written += [path for own in plots.values() for plot in own for path in plot.write(folder / "figures")]
    replace_report_files(folder, written)

    page = render(results, entries, folder, verdicts=verdicts, tables=tables, views=tradeoffs, plots=plots)
    write_text(folder / "report.html", page)
