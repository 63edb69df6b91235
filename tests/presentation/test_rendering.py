import csv
import io
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from mlregret.paper.layouts import printed_table
from mlregret.paper.printed import METHODS
from mlregret.presentation.rendering import TextTable, to_csv, to_latex, to_markdown

NAMES = [
    "a b_c_",
    "50% & $x$ #1",
    'it\'s "so"',
    "<b>|</b>",
    "=1+1",
    "forêt",
    "αβ ≤ Δ",
    "[x](y) *z*",
    "\\input{x}~^",
]
TABLE = TextTable(["name", "x|y"], [[name, "1"] for name in NAMES])
TITLES = {name: name for name in METHODS}


def test_the_printed_layout():
    assert printed_table("table1", TITLES).rows[0] == [
        "BR",
        "0.4208(.0014)",
        "0.8088(.0020)",
        "0.3900(.0015)",
        "0.7374(.0021)",
    ]
    assert printed_table("figure1", TITLES).rows[-1] == ["B-O", "0", "0"]


def test_names_stay_text_in_csv():
    _, *rows = csv.reader(io.StringIO(to_csv(TABLE)))
    assert [row[0] for row in rows] == [name.replace("=", "'=") for name in NAMES]


def test_names_stay_text_in_markdown():
    tokens = MarkdownIt().enable("table").parse(to_markdown(TABLE))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [[(part.type, part.content) for part in cell] for cell in cells[2::2]] == [
        [("text", name)] for name in NAMES
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_alone_and_in_a_document(tmp_path):
    (tmp_path / "names.tex").write_text(to_latex(TABLE), encoding="utf-8")
    (tmp_path / "table1.tex").write_text(to_latex(printed_table("table1", TITLES)))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}"
        r"\input{table1}\newpage\input{names}\newpage end\end{document}"
    )
    for name, pages in (("names", "1 page"), ("table1", "1 page"), ("paper", "3 pages")):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, errors="replace"
        )
        assert f"{name}.pdf ({pages}" in done.stdout, done.stdout
