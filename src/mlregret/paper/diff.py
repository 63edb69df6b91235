"""Our cells beside the printed ones, in the terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from mlregret.paper.comparison import VERDICTS, Comparison
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.terminal import show_table

_STYLES = {"close": "yellow", "differs": "bold red"}


def show_comparison(cells: Sequence[Comparison], departures: Sequence[str]) -> None:
    if departures:
        print("These settings differ from the paper's:")
        print(*(f"- {line}" for line in departures), sep="\n")
    header = ["data set", "method", "loss", "paper", "ours", "z", "verdict"]
    for table, group in groupby(cells, key=lambda cell: cell.table):
        rows = [
            [*c[1:4], f"{c.paper:.4f}", f"{c.ours:.4f}", f"{c.z:+.2f}", c.verdict] for c in group
        ]
        show_table(f"{table[:-1].title()} {table[-1]}", TextTable(header, rows), _STYLES)
    counts = Counter(cell.verdict for cell in cells)
    summary = f"{len(cells)} cells: " + ", ".join(f"{counts[name]} {name}" for name in VERDICTS)
    print(summary if cells else "No cell of this run can be compared with a printed one.")
