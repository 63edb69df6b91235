"""Result tables as CSV files, one record per row."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from mlregret.storage.atomic import StrPath, csv_text, unguarded, write_text

#: Columns that hold names, which stay text even if they spell a number or "NA".
_NAMES = ("dataset", "method", "note")


def write_records(path: StrPath, records: Iterable[Any] | pd.DataFrame, kind: Any = None) -> None:
    """Write a CSV file. `kind`, the records' NamedTuple class, names the columns if given."""
    if kind is None:
        frame = pd.DataFrame(records)
    else:
        frame = pd.DataFrame(list(records), columns=kind._fields)
    rows = [list(map(_cell, row)) for row in frame.itertuples(index=False)]
    write_text(path, csv_text([frame.columns, *rows]))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else float(f"{value:.8g}")
    return value


def read_records(path: StrPath) -> pd.DataFrame:
    """Read a file of `write_records` back, with its names as they were given."""
    frame = pd.read_csv(path, dtype=dict.fromkeys(_NAMES, str), keep_default_na=False, na_values="")
    for column in frame.columns.intersection(list(_NAMES)):
        frame[column] = frame[column].fillna("").map(unguarded)
    return frame
