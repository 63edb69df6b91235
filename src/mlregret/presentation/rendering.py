"""One table as CSV, Markdown and LaTeX. A cell is text in each of them, whatever it holds."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mlregret.storage.atomic import StrPath, csv_text, write_text

FORMATS = ("csv", "md", "tex")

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
_LATEX_START = r"""% Compiles alone, and can be \input into a document.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\mlregretend{}\else
\documentclass{article}\usepackage[T1]{fontenc}PACKAGES
\def\mlregretend{\end{document}}\begin{document}\fi"""


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]
    #: Per column, a heading above the header; neighbours with the same one are spanned.
    groups: Sequence[str] = ()
    has_footer: bool = False
    #: The (row, column) of each cell to be set in bold.
    bold: Collection[tuple[int, int]] = ()
    booktabs: bool = False

    @property
    def flat_header(self) -> list[str]:
        groups = self.groups or [""] * len(self.header)
        return [f"{g}: {name}" if g else name for g, name in zip(groups, self.header, strict=True)]

    @property
    def spans(self) -> list[tuple[str, int]]:
        return [(group, len(list(columns))) for group, columns in groupby(self.groups)]


def to_csv(table: TextTable) -> str:
    return csv_text([table.flat_header, *table.rows])


def to_markdown(table: TextTable) -> str:
    """Write the table as Markdown, unpadded so that a diff shows only the rows that differ."""
    header, *rows = (
        f"| {' | '.join(cells)} |\n"
        for cells in [map(_markdown, table.flat_header), *_body(table, _markdown, "**%s**")]
    )
    return header + "|---" + "|--:" * (len(table.header) - 1) + "|\n" + "".join(rows)


def to_latex(table: TextTable) -> str:
    top = middle = bottom = r"\hline"
    packages = r"\usepackage[landscape,margin=1cm]{geometry}"
    if table.booktabs:
        top = r"\toprule"
        middle = r"\midrule"
        bottom = r"\bottomrule"
        # A page on which the table fits, however many methods and data sets it has.
        letters = sum(
            max(map(len, cells)) + 3 for cells in zip(table.header, *table.rows, strict=True)
        )
        page = f"paperwidth={6 * letters + 80}pt,paperheight={13 * len(table.rows) + 180}pt"
        packages = rf"\usepackage{{booktabs}}\usepackage[{page},margin=1cm]{{geometry}}"
    head = [" & ".join(map(_latex, table.header)) + r" \\", middle]
    if table.groups:
        spans = (rf"\multicolumn{{{width}}}{{c}}{{{_latex(name)}}}" for name, width in table.spans)
        head.insert(0, " & ".join(spans) + r" \\")
    body = [" & ".join(cells) + r" \\" for cells in _body(table, _latex, r"\textbf{%s}")]
    if table.has_footer:
        body.insert(-1, middle)
    begin = rf"\begin{{tabular}}{{l{'c' * (len(table.header) - 1)}}}"
    start = _LATEX_START.replace("PACKAGES", packages)
    return "\n".join(
        [start, begin, top, *head, *body, bottom, r"\end{tabular}", r"\mlregretend", ""]
    )


def write_table(paths: Sequence[StrPath], table: TextTable) -> None:
    """Write the table to each path, in the format that its suffix names."""
    for path in paths:
        render = {".csv": to_csv, ".md": to_markdown, ".tex": to_latex}[Path(path).suffix]
        write_text(path, render(table))


def _body(table: TextTable, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [(bold if (i, j) in table.bold else "%s") % escape(cell) for j, cell in enumerate(row)]
        for i, row in enumerate(table.rows)
    ]


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", _one_line(text))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _latex(text: str) -> str:
    return _one_line(text).translate(str.maketrans(_LATEX)).replace("--", "-{}-")
