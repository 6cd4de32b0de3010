import shutil
import subprocess

import pytest

from hrbench.report.latex import to_latex
from hrbench.report.tables import Column, Entry, Row, Table
from hrbench.results.names import Names


def latex(name, notes=(), rows=1):
    row = Row("m", name, [Entry("tokens", 1234.5, (-1.0, 2000.0), None)], notes)
    return to_latex(Table("t", name, "So.", [Column(name, "d", "tokens")], [row] * rows), Names())


def test_a_character_that_latex_lacks_is_spelt_out():
    assert r"é $\tau$$\leq$1 {[U+4E2D]}" in latex("e\u0301 τ≤1 中")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="`pdflatex` is not on PATH")
def test_any_name_long_notes_and_many_rows_compile_and_fit_their_pages(tmp_path):
    characters = "".join(map(chr, [*range(0x400), *range(0x2010, 0x2030), 0x2212, 0x2264, 0x1F600]))
    tables = [latex(characters[start : start + 50]) for start in range(0, len(characters), 50)]
    tables += [latex("[a]", ["A long note about a method. " * 150]), latex("*", rows=110)]
    body = "\\clearpage\n".join(tables)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0 and "too large" not in result.stdout, result.stdout
