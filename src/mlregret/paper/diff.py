"""Our cells beside the printed ones, in the terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from mlregret.paper.comparison import VERDICTS, Comparison
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.terminal import show_table

_STYLES = {"close": "yellow", "differs": "bold red"}


def show_comparison(cells: Sequence[Comparison], departures: Sequence[str]) -> None:
    """Print the settings that are not the paper's, each table's cells, and a count of verdicts."""
    if departures:
        print("These settings differ from the paper's:")
        for line in departures:
            print(f"- {line}")
    if not cells:
        print("No cell of this run can be compared with a printed one.")
        return
    header = ["data set", "method", "loss", "paper", "ours", "z", "verdict"]
    for table, group in groupby(cells, key=lambda cell: cell.table):
        title = f"{table[:-1].title()} {table[-1]}"  # table3 is Table 3
        show_table(title, TextTable(header, [_row(cell) for cell in group]), _STYLES)
    counts = Counter(cell.verdict for cell in cells)
    print(f"{len(cells)} cells: " + ", ".join(f"{counts[name]} {name}" for name in VERDICTS))


def _row(cell: Comparison) -> list[str]:
    return [
        cell.dataset,
        cell.method,
        cell.loss,
        f"{cell.paper:.4f}",
        f"{cell.ours:.4f}",
        f"{cell.z:+.2f}",
        cell.verdict,
    ]
