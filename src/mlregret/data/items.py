"""Files with a row for each item and tag."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from mlregret.core.arrays import IntVector
from mlregret.data.names import matches
from mlregret.data.request import Request
from mlregret.data.table import Table

Row = TypeVar("Row", bound=Hashable)


def distinct(rows: Iterable[Row]) -> tuple[list[Row], IntVector]:
    """Return the distinct rows in the order in which they come, and each row's place among them."""
    number: dict[Row, int] = {}
    codes = np.array([number.setdefault(row, len(number)) for row in rows])
    return list(number), codes


def item_numbers(table: Table, column: str | None) -> IntVector:
    """Number each row's item, in the order of their first rows. With no column, a row is one."""
    if not column:
        return np.arange(len(table.lines))
    _, numbers = distinct(keys(table, column, role="item"))
    return numbers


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
    _, first = np.unique(items, return_index=True)
    first_of_row = first[items]
    may_differ = matches(table.names, [*request.tag_names, *request.ignore])
    for position in sorted(set(range(len(table.columns))).difference(may_differ)):
        cells = table.row_texts(position)
        differs = (cells != cells[first_of_row]) & (cells != "")
        if differs.any():
            row = int(differs.argmax())
            problem = f"it differs from line {table.lines[first_of_row[row]]}, of the same item"
            raise table.error(
                row, position, f"{problem}; correct it, or name the column under `ignore=`"
            )
    places = first if table.places is None else table.places[first]
    return replace(table, values=table.values[first], lines=table.lines[first], places=places)
