"""A table for LaTeX, which pdfLaTeX can set whatever its names hold."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hrbench.report.tables import Entry, Table
from hrbench.results.names import Names

ROWS_A_PAGE = 30

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_COMMANDS = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{MINUS SIGN}": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    **{
        chr(ord("\N{GREEK SMALL LETTER ALPHA}") + index): f"$\\{name}$"
        for index, name in enumerate(_GREEK.split())
    },
}
# Beyond ASCII, what LaTeX's default font encoding can set. Any other character would stop the document.
_SETTABLE = "§°±·†…“”\u00d7\u2013\u2014\u2018\u2019ßæøłàáâãäåçèéêëìíîïñòóôõöùúûüýÿćčěğńőřśşšűźżž"


def to_latex(table: Table, names: Names) -> str:
    """A float cannot break across pages, so a long table becomes several."""
    lines = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."]
    for start in range(0, len(table.rows), ROWS_A_PAGE):
        part = replace(table, rows=table.rows[start : start + ROWS_A_PAGE])
        if start:
            part = replace(
                part, id=f"{table.id}:{start // ROWS_A_PAGE + 1}", title=f"{table.title} (continued)"
            )
        lines += _float(part, names)
    return "\n".join(lines) + "\n"


def _float(table: Table, names: Names) -> list[str]:
    return [
        r"\begin{table*}",
        f"\\caption{{{_escape(f'{table.title}. {table.caption}')}}}",
        f"\\label{{tab:{table.id}}}",
        r"\centerline{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        f"\\begin{{tabular}}{{ll{'r' * len(table.columns)}}}",
        r"\toprule",
        _line(["Model", "Method", *(_escape(column.heading) for column in table.columns)]),
        *_body(table, names),
        r"\bottomrule",
        r"\end{tabular}}}",
        # A caption is first set as one line, and TeX has no line as long as a table's notes can be.
        r"\smallskip\footnotesize",
        *(f"{_marks([index])}{_escape(note)}" for index, note in enumerate(table.notes, 1)),
        r"\end{table*}",
    ]


def _body(table: Table, names: Names) -> Iterator[str]:
    notes = table.notes
    for index, row in enumerate(table.rows):
        model = ""
        if index == 0 or row.model != table.rows[index - 1].model:
            yield r"\midrule"
            model = _escape(names.show("model", row.model))
        marks = _marks([notes.index(note) + 1 for note in row.notes])
        yield _line([model, _escape(names.show("method", row.method)) + marks, *map(_entry, row.entries)])


def _marks(numbers: Sequence[int]) -> str:
    return f"\\textsuperscript{{{','.join(map(str, numbers))}}}" if numbers else ""


def _entry(entry: Entry | None) -> str:
    if entry is None:
        return "--"
    value, *ends = (f"${text.replace(',', '{,}')}$" for text in (entry.text, *entry.ends))
    return value + (f" {{\\scriptsize[{', '.join(ends)}]}}" if ends else "")


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if " " <= character <= "~" or character in _SETTABLE + _SETTABLE.upper():
        return character
    return f"{{[U+{ord(character):04X}]}}"
