"""Prints runs and verdicts with rich."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hrbench.errors import Exit
from hrbench.verify.display.verdict_text import NOT_SELECTED, ClaimRow, NumberRow, RunRow, VerdictText

STYLES = {
    "reproduced": "green",
    "holds": "green",
    "differs": "bold red",
    "contradicted": "bold red",
    "inconclusive": "yellow",
    "missing": "magenta",
}
LOG_WIDTH = 130
EVIDENCE_SHOWN = 6
NUMBERS_SHOWN = 6
NOT_SELECTED_SHOWN = 3
SUBJECT = ("model", "method", "dataset", "metric")
FIGURES = ("published", "observed", "tolerance", "noise")


def open_console() -> Console:
    """A log has no width, and rich's default of 80 would fold every row."""
    console = Console(highlight=False)
    return console if console.is_terminal else Console(highlight=False, width=LOG_WIDTH)


def literal(text: str, style: str = "") -> Text:
    """Text from a model or a user, with no markup and no control sequence in force."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text), style)


def print_runs(runs: Sequence[RunRow]) -> None:
    """A table for each model, with methods down and datasets across."""
    console = open_console()
    for model in dict.fromkeys(run.model for run in runs):
        cells = {
            (run.method, run.dataset): f"{run.accuracy:.1f}%"
            + ("" if run.tokens is None else f" at {run.tokens:,.0f}")
            for run in runs
            if run.model == model
        }
        datasets = list(dict.fromkeys(dataset for _, dataset in cells))
        # The datasets that do not fit go on in another table.
        while datasets:
            count = len(datasets)
            while not _fits(console, table := _runs_table(model, datasets[:count], cells)) and count > 1:
                count -= 1
            console.print(table)
            del datasets[:count]


def _runs_table(model: str, datasets: Sequence[str], cells: Mapping[tuple[str, str], str]) -> Table:
    columns = (Column(literal(name), justify="right", overflow="fold") for name in datasets)
    title = literal(f"{model}: accuracy at mean tokens", "bold")
    table = Table(
        Column("Method", overflow="fold"), *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD
    )
    table.min_width = len(title)
    for method in dict.fromkeys(method for method, _ in cells):
        table.add_row(literal(method), *(cells.get((method, name), "") for name in datasets))
    return table


def _fits(console: Console, table: Table) -> bool:
    """With every row on one line. To narrow a table, rich breaks and cuts its words."""
    return console.measure(table, options=console.options.update_width(10_000)).maximum <= console.width


def print_verdicts(verdict_text: VerdictText, *, brief: bool = False) -> None:
    """`brief` keeps what went wrong, and leaves long lists of the rest to the report."""
    console, numbers, claims = open_console(), verdict_text.numbers, verdict_text.claims
    _print_lines(console, verdict_text.caveats, "yellow")
    # A hundred rows that say "missing" would bury the few that say something. The tally counts them.
    if sum(row.verdict == "missing" for row in numbers) > 20:
        numbers = [row for row in numbers if row.verdict != "missing"]
        claims = [row for row in claims if row.verdict != "missing"]
    if brief and len(numbers) > NUMBERS_SHOWN:
        numbers = [row for row in numbers if row.verdict == "differs"]
    if numbers:
        _print_numbers(console, numbers)
    if claims:
        console.print(claims_table(claims, brief))
    if verdict_text.gaps:
        gaps = ["Runs that cannot be used:", *(f"  {line}" for line in verdict_text.gaps)]
        _print_lines(console, gaps, "magenta")
    _print_lines(console, verdict_text.warnings[len(verdict_text.caveats) :], "yellow")
    summary = verdict_text.summary
    lacks = [line for line in summary if line.startswith(NOT_SELECTED)]
    if brief and len(lacks) > NOT_SELECTED_SHOWN:
        summary = [line for line in summary if line not in lacks]
    if brief and (len(claims) > 1 or numbers != verdict_text.numbers or summary != verdict_text.summary):
        summary = [*summary, "The report has every number, all the evidence, and what is not selected."]
    _print_lines(console, summary)
    style = "bold green" if verdict_text.status is Exit.OK else "bold red"
    _print_lines(console, [verdict_text.headline], style if verdict_text.applies or not brief else "dim")


def _print_numbers(console: Console, rows: Sequence[NumberRow]) -> None:
    notes = {note: index for index, note in enumerate(dict.fromkeys(n for row in rows for n in row.notes), 1)}
    # A column that says the same on every row moves to the title, so that a narrow terminal fits the rest.
    common = {
        name: getattr(rows[0], name)
        for name in ("model", "confidence")
        if len({getattr(row, name) for row in rows}) == 1
    }
    title = literal("Numbers" + "".join(f" · {value}" for value in common.values() if value), "bold")
    fields = [name for name in (*SUBJECT, *FIGURES, "confidence") if name not in common]
    table = _numbers_table(title, rows, {name: [name] for name in fields}, notes)
    if not _fits(console, table):
        columns = {"number": [name for name in fields if name not in FIGURES]}
        table = _numbers_table(title, rows, columns | {name: [name] for name in FIGURES}, notes)
        table.columns[-1].width = max(len("inconclusive"), console.width // 6)
    console.print(table)
    _print_lines(console, [*(f"[{index}] {note}" for note, index in notes.items()), *([""] if notes else [])])


def _numbers_table(
    title: Text, rows: Sequence[NumberRow], columns: Mapping[str, Sequence[str]], notes: Mapping[str, int]
) -> Table:
    """`columns` has the fields that stand under each heading."""
    table = Table(
        title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    for name in (*columns, "verdict"):
        numeric = name in FIGURES
        table.add_column(
            name.title(), justify="right" if numeric else "left", overflow="fold", no_wrap=numeric
        )
    for row in rows:
        verdict = literal(row.label, STYLES[row.verdict])
        verdict.append(f" {sorted(notes[note] for note in row.notes)}" if row.notes else "", "dim")
        cells = (", ".join(filter(None, (getattr(row, name) for name in each))) for each in columns.values())
        table.add_row(*map(literal, cells), verdict)
    return table


def claims_table(rows: Sequence[ClaimRow], brief: bool = False) -> Table:
    title = Text("Claims" + (f" · about {rows[0].about}" if rows[0].about else ""), "bold")
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Id", no_wrap=True)
    table.add_column("Claim", overflow="fold")
    table.add_column("Verdict", min_width=12)
    for row in rows:
        text, lines = literal(row.statement), list(row.notes) if row.flagged else []
        if not brief or row.verdict == "contradicted" or (len(rows) == 1 and row.verdict != "holds"):
            lines = list(_reasons(row))
        for line in lines:
            text.append_text(literal(f"\n· {line}", "dim"))
        table.add_row(literal(row.id), text, literal(row.label, STYLES[row.verdict]))
    return table


def _reasons(row: ClaimRow) -> Iterator[str]:
    if row.reading:
        yield f"Our reading: {row.reading}"
    shown = len(row.parts) + EVIDENCE_SHOWN
    yield from row.evidence[:shown]
    if (hidden := len(row.evidence) - shown) > 0:
        yield f"And {hidden:,} more comparisons, which `hrbench verify` lists with --markdown or --json."
    yield from row.notes


def _print_lines(console: Console, lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        console.print(literal(line, style), soft_wrap=True)
