"""One table as CSV, Markdown and LaTeX. A cell is text in each of them, whatever it holds."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mlregret.storage.atomic import StrPath, csv_text, write_text

FORMATS = ("csv", "md", "tex")

#: What LaTeX needs in place of each character that it would not print as it is.
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "−": "$-$",
    # After a row's \\ these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}
# pdfLaTeX knows these symbols, which titles of methods often have, only by name.
_SYMBOLS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ≤≥≠≈∞ℓ"
_SYMBOL_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega "
    "leq geq neq approx infty ell"
)
_LATEX |= {s: f"$\\{name}$" for s, name in zip(_SYMBOLS, _SYMBOL_NAMES.split(), strict=True)}
#: Begins a document, unless one has begun already. PACKAGES stands for the table's own preamble.
_LATEX_START = r"""% Compiles alone, and can be \input into a document.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\mlregretend{}\else
\documentclass{article}\usepackage[T1]{fontenc}PACKAGES
\def\mlregretend{\end{document}}\begin{document}\fi"""


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are already text, with the little styling that every format can show."""

    header: list[str]
    rows: list[list[str]]
    #: Per column, a heading above the header; neighbours with the same one are spanned.
    groups: Sequence[str] = ()
    has_footer: bool = False  #: whether a line sets the last row apart
    #: The (row, column) of each cell to be set in bold.
    bold: Collection[tuple[int, int]] = ()
    booktabs: bool = False  #: whether LaTeX uses that package's lines, on a page cut to fit

    @property
    def flat_header(self) -> list[str]:
        """Return the header as one row, with each name after that of its group."""
        groups = self.groups or [""] * len(self.header)
        return [f"{g}: {name}" if g else name for g, name in zip(groups, self.header, strict=True)]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Return each heading of `groups`, with the number of columns that it spans."""
        return [(group, len(list(columns))) for group, columns in groupby(self.groups)]


def to_csv(table: TextTable) -> str:
    """Write the table as CSV, which has one header row and no styling."""
    return csv_text([table.flat_header, *table.rows])


def to_markdown(table: TextTable) -> str:
    """Write the table as Markdown, unpadded so that a diff shows only the rows that differ."""

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    header = line([_markdown(name) for name in table.flat_header])
    alignment = "|---" + "|--:" * (len(table.header) - 1) + "|\n"
    rows = [line(cells) for cells in _body(table, escape=_markdown, bold="**%s**")]
    return header + alignment + "".join(rows)


def to_latex(table: TextTable) -> str:
    """Write the table as LaTeX that compiles alone, and can also be put into a document."""
    if table.booktabs:
        top_line = r"\toprule"
        middle_line = r"\midrule"
        bottom_line = r"\bottomrule"
        page = _page_that_fits(table)
        packages = rf"\usepackage{{booktabs}}\usepackage[{page},margin=1cm]{{geometry}}"
    else:
        top_line = middle_line = bottom_line = r"\hline"
        packages = r"\usepackage[landscape,margin=1cm]{geometry}"

    head = []
    if table.groups:
        spans = [rf"\multicolumn{{{width}}}{{c}}{{{_latex(name)}}}" for name, width in table.spans]
        head.append(_latex_row(spans))
    head.append(_latex_row([_latex(name) for name in table.header]))
    body = [_latex_row(cells) for cells in _body(table, escape=_latex, bold=r"\textbf{%s}")]
    if table.has_footer:
        body.insert(-1, middle_line)

    alignment = "l" + "c" * (len(table.header) - 1)
    lines = [
        _LATEX_START.replace("PACKAGES", packages),
        rf"\begin{{tabular}}{{{alignment}}}",
        top_line,
        *head,
        middle_line,
        *body,
        bottom_line,
        r"\end{tabular}",
        r"\mlregretend",
    ]
    return "\n".join(lines) + "\n"


def _page_that_fits(table: TextTable) -> str:
    """Return the geometry of a page for the table, however many methods and data sets it has."""
    columns = zip(table.header, *table.rows, strict=True)
    letters = sum(max(map(len, cells)) + 3 for cells in columns)
    return f"paperwidth={6 * letters + 80}pt,paperheight={13 * len(table.rows) + 180}pt"


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def write_table(paths: Sequence[StrPath], table: TextTable) -> None:
    """Write the table to each path, in the format that its suffix names."""
    for path in paths:
        render = {".csv": to_csv, ".md": to_markdown, ".tex": to_latex}[Path(path).suffix]
        write_text(path, render(table))


def _body(table: TextTable, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """Return the escaped cells. Those in bold are put in place of the %s in `bold`."""
    rows = [[escape(cell) for cell in row] for row in table.rows]
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            if (i, j) in table.bold:
                row[j] = bold % cell
    return rows


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", _one_line(text))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _latex(text: str) -> str:
    return _one_line(text).translate(str.maketrans(_LATEX)).replace("--", "-{}-")
