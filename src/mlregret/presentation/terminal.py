"""Results for the terminal."""

import sys
from collections.abc import Mapping
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mlregret.experiment.diagnostics import Diagnostics
from mlregret.experiment.scores import Scores
from mlregret.presentation.advice import advice, dependence_sentence, time_sentence
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.tables import ranked_table


def show_table(title: str, table: TextTable, styles: Mapping[str, str] | None = None) -> None:
    """Print a table, in parts if it is too wide. `styles` colours a row by its last cell."""
    # In a file or a pipe there is no width to wrap to.
    console = Console(width=None if sys.stdout.isatty() else 1000)
    header = table.flat_header
    console.print(Text(f"\n{title}", style="bold"))
    for part in _parts_that_fit(table, console.width):
        shown = Table(box=box.SIMPLE_HEAD)
        for j in part:
            shown.add_column(Text(header[j]), justify="right" if j else "left", overflow="fold")
        for i, row in enumerate(table.rows):
            cells = (Text(row[j], style="bold" if (i, j) in table.bold else "") for j in part)
            shown.add_row(*cells, style=(styles or {}).get(row[-1]))
        console.print(shown)


def _parts_that_fit(table: TextTable, width: int) -> list[list[int]]:
    """Divide the columns into parts. Each has the first column, and at least one more."""
    columns = zip(table.flat_header, *table.rows, strict=True)
    widths = [max(map(len, cells)) + 3 for cells in columns]
    parts = [[0]]
    for column in range(1, len(widths)):
        last = parts[-1]
        width_with_column = sum(widths[j] for j in last) + widths[column]
        if len(last) > 1 and width_with_column >= width:
            parts.append([0, column])
        else:
            last.append(column)
    return parts


def show_scores(
    scores: Scores,
    titles: Mapping[str, str],
    diagnostics: Diagnostics | None = None,
    heading: str | None = None,
) -> None:
    """Print any split by time and what dependence is worth, then the table and the advice."""
    scores = replace(scores, diagnostics=diagnostics or scores.diagnostics)
    for sentence in filter(None, [time_sentence(scores), dependence_sentence(scores)]):
        print(f"\n{sentence}")
    title = f"{heading or scores.dataset}: mean ± standard error (rank)"
    show_table(title, ranked_table(scores, titles))
    print(*advice(scores, titles), sep="\n")
