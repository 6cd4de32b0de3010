"""A table as CSV and as LaTeX."""

from collections.abc import Iterable

import pandas as pd

from hrbench.report.tables import Entry, Table
from hrbench.verify.names import Names

_LATEX = {
    **{ord(mark): f"\\{mark}" for mark in "#$%&_{}"},
    **{ord(mark): f"{{{mark}}}" for mark in "[]*"},
    ord("\\"): r"\textbackslash{}",
    ord("^"): r"\textasciicircum{}",
    ord("~"): r"\textasciitilde{}",
    ord("<"): r"\textless{}",
    ord(">"): r"\textgreater{}",
    ord("|"): r"\textbar{}",
    **dict.fromkeys([*range(32), 127], " "),
}


def to_frame(table: Table) -> pd.DataFrame:
    """One row a value, so that every table has the same columns."""
    return pd.DataFrame(
        {
            "model": row.model,
            "method": row.method,
            "dataset": column.dataset,
            "metric": column.metric,
            "value": entry.value,
            "low": entry.interval and entry.interval[0],
            "high": entry.interval and entry.interval[1],
            "published": entry.published,
            "notes": " ".join(row.notes),
        }
        for row in table.rows
        for column, entry in zip(table.columns, row.entries, strict=True)
        if entry
    ).round(3)


def to_latex(table: Table, names: Names) -> str:
    notes = table.notes
    body = []
    for index, row in enumerate(table.rows):
        first = index == 0 or row.model != table.rows[index - 1].model
        marks = ",".join(str(notes.index(note) + 1) for note in row.notes)
        method = _escape(names.show("method", row.method)) + (
            f"\\textsuperscript{{{marks}}}" if marks else ""
        )
        model = _escape(names.show("model", row.model)) if first else ""
        body += [r"\midrule"] * first + [_line([model, method, *map(_entry, row.entries)])]
    caption = [
        f"{table.title}.",
        table.caption,
        *(f"({index}) {note}" for index, note in enumerate(notes, 1)),
    ]
    lines = [
        r"% Needs \usepackage{booktabs} and \usepackage{graphicx}.",
        r"\begin{table*}",
        r"\centering",
        f"\\caption{{{_escape(' '.join(caption))}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        f"\\begin{{tabular}}{{ll{'r' * len(table.columns)}}}",
        r"\toprule",
        _line(["Model", "Method", *(_escape(column.heading) for column in table.columns)]),
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _entry(entry: Entry | None) -> str:
    if entry is None:
        return "--"
    value, *ends = (f"${text.replace(',', '{,}')}$" for text in (entry.text, *entry.ends))
    return value + (f" {{\\scriptsize[{', '.join(ends)}]}}" if ends else "")


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    return text.translate(_LATEX)
