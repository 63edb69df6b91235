"""Files with a row for each item and tag."""

from dataclasses import replace

import numpy as np

from mlregret.core.arrays import IntVector
from mlregret.data.names import matches
from mlregret.data.request import Request
from mlregret.data.table import Table


def item_numbers(table: Table, column: str | None) -> IntVector:
    """Number each row's item, in the order of their first rows. With no column, a row is one."""
    if not column:
        return np.arange(len(table.lines))
    number: dict[str, int] = {}
    return np.array([number.setdefault(key, len(number)) for key in keys(table, column, "item")])


def keys(table: Table, name: str, role: str) -> list[str]:
    """Return each row's cell in a column that must have no empty one."""
    [position] = table.positions([name], role)
    texts = table.row_texts(position).tolist()
    for row, key in enumerate(texts):
        if key in ("", "?"):
            raise table.error(row, position, f"the {role} is missing")
    return texts


def first_rows(table: Table, request: Request) -> Table:
    """Keep each item's first row. Its other rows must repeat that one's cells, or be empty."""
    if not request.item:
        return table
    items = item_numbers(table, request.item)
    first = np.unique(items, return_index=True)[1]
    free = matches(table.names, [*request.tag_names, *request.ignore])
    for position in sorted(set(range(len(table.columns))).difference(free)):
        cells = table.row_texts(position)
        for row in np.flatnonzero((cells != cells[first[items]]) & (cells != "")):
            problem = f"it differs from line {table.lines[first[items[row]]]}, of the same item"
            raise table.error(row, position, f"{problem}; correct it, or --ignore the column")
    return replace(table, values=table.values[first], lines=table.lines[first])
