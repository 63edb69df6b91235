"""The figures printed in the paper. Nothing that fits or scores may import this module."""

import csv

from mlregret.analysis.summary import Cell
from mlregret.core.locations import PROJECT

#: The columns of Tables 3 and 4.
METHODS = ("br_svm", "br_mlrules", "lp_plus", "lp_psvm", "lp_svm")
RANKED_TABLES = {"hamming": "table3", "subset": "table4"}


def _rows(name: str) -> list[dict[str, str]]:
    with (PROJECT / "data" / "paper" / name).open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def printed_cells() -> list[tuple[str, Cell]]:
    """Return each printed loss, with the name of its table. What is not printed is NaN."""
    cells = []
    for row in _rows("losses.csv"):
        cell = Cell(
            dataset=row["dataset"],
            method=row["method"],
            loss=row["loss"],
            mean=float(row["value"] or "nan"),
            standard_error=float(row["standard_error"] or "nan"),
            rank=float(row["rank"] or "nan"),
        )
        cells.append((row["table"], cell))
    return cells


def printed_average_ranks(table: str) -> dict[str, float]:
    """Return the last row of "table3" or "table4", by method."""
    rows = [row for row in _rows("average_ranks.csv") if row["table"] == table]
    return {row["method"]: float(row["average_rank"]) for row in rows}


def printed_datasets() -> dict[str, dict[str, float]]:
    """Return Table 2: the figures that describe each data set."""
    rows = {row.pop("dataset"): row for row in _rows("datasets.csv")}
    return {name: {key: float(value) for key, value in row.items()} for name, row in rows.items()}
