"""Reading a DataFrame, or any columns in memory, as if they had been saved as Parquet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.data.names import matches
from mlregret.data.readers.header_row import chosen_columns
from mlregret.data.readers.nesting import Nesting
from mlregret.data.readers.typed_cells import typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table

if TYPE_CHECKING:
    import pandas as pd

#: What messages call rows in memory, in place of a file's name.
IN_MEMORY = Path("rows")


def frame_table(frame: "pd.DataFrame", request: Request) -> Table:
    """Return the frame's columns as a table. Its index is left out, unless an option names it."""
    if frame.columns.nlevels > 1:
        raise InputError(f"{IN_MEMORY}: the columns have several levels; give each one name")
    if frame.empty:
        raise InputError(f"{IN_MEMORY}: the DataFrame is empty")
    request.file_limits.check_table(len(frame), frame.shape[1], IN_MEMORY)
    named = [(str(name).strip(), cells) for name, cells in frame.items()]
    wanted = [*request.features, *request.labels, *request.as_text]
    for level in frame.index.names:
        if level not in frame.columns and matches(wanted, [str(level)]) != [None]:
            named.append((str(level), frame.index.get_level_values(level)))
    columns = list(Nesting(request).columns(named, _fields))
    return table_of(columns, len(frame), request)


def table_of(columns: Sequence[tuple[str, Any]], rows: int, request: Request) -> Table:
    """Return a table of the columns that are asked for. Each is a name, and a list or a Series."""
    header = chosen_columns(IN_MEMORY, [name for name, _ in columns], request)
    cells = (_cells(columns[i][1], as_text=i in header.as_text) for i in header.used)
    table = typed_table(IN_MEMORY, header, cells, lines=range(1, rows + 1))
    return replace(table, mark=request.decimal, has_types=True)


def plain(value: Any) -> Any:
    """Return a value of NumPy or pandas as one of Python's own, and any missing value as None."""
    import pandas as pd

    if type(value) is str:
        return value
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    return None if pd.isna(value) is True else value


def _cells(column: Any, as_text: bool) -> Sequence[Any]:
    """Return a column as an array of floats if it is wanted as numbers and has that type."""
    if not as_text and hasattr(column, "dtype") and column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    return list(map(plain, column))


def _fields(column: Any) -> Iterable[tuple[str, list[Any]]] | None:
    """Return a column for each key if the cells are mappings, and otherwise None."""
    if getattr(column, "dtype", object) != object:  # noqa: E721
        return None
    filled = (cell for cell in column if plain(cell) is not None)
    if not isinstance(next(filled, None), Mapping):
        return None
    rows = [plain(cell) or {} for cell in column]
    if not all(isinstance(row, Mapping) for row in rows):
        return None
    keys = dict.fromkeys(key for row in rows for key in row)
    return [(str(key), [row.get(key) for row in rows]) for key in keys]
