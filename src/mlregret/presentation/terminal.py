"""Results for the terminal."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mlregret.experiment.scores import Scores
from mlregret.paper.comparison import VERDICTS, Comparison
from mlregret.presentation.advice import advice, ranked_table
from mlregret.presentation.rendering import TextTable

_STYLES = {"close": "yellow", "differs": "bold red"}


def _print(title: str, table: TextTable) -> None:
    # In a file or a pipe there is no width to wrap to.
    console = Console(width=None if sys.stdout.isatty() else 200)
    shown = Table(box=box.SIMPLE_HEAD)
    for position, name in enumerate(table.flat_header):
        shown.add_column(Text(name), justify="right" if position else "left", overflow="fold")
    for row in table.rows:
        shown.add_row(*map(Text, row), style=_STYLES.get(row[-1]))
    console.print(Text(f"\n{title}", "bold"), shown, sep="\n")


def show_scores(scores: Scores, titles: Mapping[str, str]) -> None:
    _print(scores.dataset, ranked_table(scores, titles))
    print(*advice(scores, titles), sep="\n")


def show_comparison(cells: Sequence[Comparison]) -> None:
    header = ["data set", "method", "loss", "paper", "ours", "z", "verdict"]
    for table, group in groupby(cells, key=lambda cell: cell.table):
        rows = [
            [*c[1:4], f"{c.paper:.4f}", f"{c.ours:.4f}", f"{c.z:+.2f}", c.verdict] for c in group
        ]
        _print(f"{table[:-1].title()} {table[-1]}", TextTable(header, rows))
    counts = Counter(cell.verdict for cell in cells)
    print(f"{len(cells)} cells: " + ", ".join(f"{counts[name]} {name}" for name in VERDICTS))
