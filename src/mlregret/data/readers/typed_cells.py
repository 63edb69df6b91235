"""Making a table from the numbers, texts and lists that a format's library has parsed."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.data.readers.header_row import Header
from mlregret.data.table import Column, Table, number_text, without_mark

_NUMBERS = {int, float, bool, Decimal, type(None)}
_NESTED = {list, dict, tuple}


def typed_table(
    path: Path, header: Header, cells: Iterable[Any], lines: Sequence[int], **more: Any
) -> Table:
    """Make a table. `cells` has an array or a list for each column that `header` uses."""
    columns: list[Column] = []
    values = np.empty((len(lines), sum(bool(header.names[i]) for i in header.used)), order="F")
    for position, own in zip(header.used, cells, strict=True):
        name = header.names[position]
        as_text = position in header.as_text
        if not name:
            if any(map(text_of, own)):
                raise InputError(f"{path}: column {position + 1} has values but no name")
            continue
        kinds = {float} if isinstance(own, np.ndarray) else set(map(type, own))
        column = Column(name)
        if as_text or not kinds <= _NUMBERS:
            if kinds != {str}:
                own = [
                    without_mark(c) if type(c) is float and not as_text else text_of(c) for c in own
                ]
            codes = dict(zip(dict.fromkeys(own), count()))
            own = list(map(codes.__getitem__, own))
            column = Column(name, tuple(codes))
            if kinds & _NESTED:
                problem = "it holds lists or objects; name it under `tags=`, `text=` or `ignore=`"
                column = Column(name, tuple(codes), problem, declared=True)
        try:
            values[:, len(columns)] = np.asarray(own, dtype=float)
        except OverflowError as error:
            raise InputError(f"{path}, column '{name}': a number is too large") from error
        columns.append(column)
    return Table(path, columns, values, np.array(lines), header.names, **more)


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if type(cell) in _NESTED:
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, bytes):
        return cell.decode()
    return "" if cell is None else number_text(cell) if isinstance(cell, float) else str(cell)
