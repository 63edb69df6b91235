"""One table as CSV, Markdown and LaTeX. A cell is text in each of them, whatever it holds."""

import re
from collections.abc import Sequence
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
    # After a row's \\ these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}
_LATEX_START = r"""% Compiles alone, and can be \input into a document.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\mlregretend{}\else
\documentclass{article}\usepackage[T1]{fontenc}\usepackage[landscape,margin=1cm]{geometry}
\def\mlregretend{\end{document}}\begin{document}\fi"""


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]
    #: Per column, a heading above the header; neighbours with the same one are spanned.
    groups: Sequence[str] = ()
    has_footer: bool = False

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
    """Unpadded, so that a diff shows only the rows whose numbers differ."""

    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", _one_line(cell)) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    rule = "|---" + "|--:" * (len(table.header) - 1) + "|\n"
    return line(table.flat_header) + rule + "".join(map(line, table.rows))


def to_latex(table: TextTable) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(map(_latex, cells)) + r" \\"

    head = [line(table.header), r"\hline"]
    if table.groups:
        spans = (rf"\multicolumn{{{width}}}{{c}}{{{_latex(name)}}}" for name, width in table.spans)
        head.insert(0, " & ".join(spans) + r" \\")
    body = [line(row) for row in table.rows]
    if table.has_footer:
        body.insert(-1, r"\hline")
    begin = rf"\begin{{tabular}}{{l{'c' * (len(table.header) - 1)}}}"
    lines = [
        _LATEX_START,
        begin,
        r"\hline",
        *head,
        *body,
        r"\hline",
        r"\end{tabular}",
        r"\mlregretend",
    ]
    return "\n".join(lines) + "\n"


def write_table(paths: Sequence[StrPath], table: TextTable) -> None:
    """In the format of each path's suffix."""
    for path in paths:
        render = {".csv": to_csv, ".md": to_markdown, ".tex": to_latex}[Path(path).suffix]
        write_text(path, render(table))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in _one_line(text)).replace(
        "--", "-{}-"
    )
