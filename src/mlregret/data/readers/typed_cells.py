"""Making a table from the numbers, texts and lists that a format's library has parsed."""

import json
from collections import Counter, defaultdict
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
_FRACTIONAL = {float, Decimal}
_NESTED = {list, dict, tuple}


def typed_table(
    path: Path, header: Header, cells: Iterable[Any], lines: Sequence[int], **more: Any
) -> Table:
    """Make a table. `cells` has an array or a list for each column that `header` uses.

    Columns that share a name become one, with a line for each filled cell. `more` has further
    fields of `Table`, such as its decimal mark.
    """
    columns: list[Column] = []
    counts = Counter(filter(None, (header.names[position] for position in header.used)))
    values = np.empty((len(lines), len(counts)), order="F")
    namesakes = defaultdict(list)
    for position, own in zip(header.used, cells, strict=True):
        name = header.names[position]
        if not name:
            if any(map(text_of, own)):
                raise InputError(f"{path}: column {position + 1} has values but no name")
            continue
        if counts[name] > 1:
            namesakes[name].append(own)
            if len(namesakes[name]) < counts[name]:
                continue
            own = list(map(_joined, zip(*namesakes[name], strict=True)))
        column, numbers = _column(name, own, as_text=position in header.as_text)
        try:
            values[:, len(columns)] = np.asarray(numbers, dtype=float)
        except OverflowError as error:
            raise InputError(f"{path}, column '{name}': a number is too large") from error
        columns.append(column)
    return Table(path, columns, values, lines=np.array(lines), header=header.names, **more)


def _joined(cells: Iterable[object]) -> str:
    return "\n".join(filter(str.strip, map(text_of, cells)))


def _column(name: str, cells: Any, as_text: bool) -> tuple[Column, Any]:
    """Describe a column, and give its numbers: the cells, or their positions among its texts."""
    kinds = {float} if isinstance(cells, np.ndarray) else set(map(type, cells))
    if kinds <= _NUMBERS and not as_text:
        return Column(name), cells
    if kinds == {str}:
        texts = cells
    elif as_text:
        texts = list(map(text_of, cells))
    else:  # the texts among these may be numbers with either decimal mark
        texts = [
            without_mark(float(cell)) if type(cell) in _FRACTIONAL else text_of(cell)
            for cell in cells
        ]
    position_of = dict(zip(dict.fromkeys(texts), count()))
    positions = list(map(position_of.__getitem__, texts))
    if kinds & _NESTED:
        problem = "it holds lists or objects; name it under `tags=`, `text=` or `ignore=`"
        return Column(name, texts=tuple(position_of), problem=problem, declared=True), positions
    typed: frozenset[str] = frozenset()
    if as_text and kinds & _FRACTIONAL:
        typed = frozenset(text_of(cell) for cell in cells if type(cell) in _FRACTIONAL) - {""}
    return Column(name, texts=tuple(position_of), typed=typed), positions


def text_of(cell: object) -> str:
    """Spell a cell of any type as a text file would hold it. A list or an object becomes JSON."""
    if isinstance(cell, str):
        return cell
    if type(cell) in _NESTED:
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, float):
        return number_text(cell)
    return "" if cell is None else str(cell)
