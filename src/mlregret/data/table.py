"""A file's columns as read, before any of them is a label or a feature."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlregret.core.arrays import FloatVector, IntVector, Matrix
from mlregret.core.errors import InputError
from mlregret.core.sparsity import dense
from mlregret.data.columns.cells import BadCell
from mlregret.data.names import find_columns, tidy


@dataclass(frozen=True, slots=True)
class Column:
    """What is known of a table's column, apart from its values."""

    name: str
    #: The texts of a column that holds their positions. None for numbers.
    texts: tuple[str, ...] | None = None
    #: Why it can be neither numbers nor categories. It may still be text, a label or a group.
    problem: str | None = None
    #: The file says what the texts are. Otherwise that is found from them, and they may repeat.
    declared: bool = False
    is_text: bool = False  #: the format knows it to be free text
    #: Those of its texts that were numbers in the file, so that their decimal point is ours.
    typed: frozenset[str] = frozenset()

    @property
    def is_nested(self) -> bool:
        """Tell whether the format itself held the cells as lists or objects."""
        return self.declared and self.problem is not None


@dataclass(frozen=True)
class Table:
    """Rows of numbers. In a column with `texts`, a number is the position of the cell's text."""

    path: Path
    columns: list[Column]
    values: Any  #: rows by columns, dense or CSR; NaN where missing
    lines: IntVector  #: each row's line in the file
    header: Sequence[str] = ()  #: every column's name, if some were not read
    separator: str | None = None
    mark: str | None = None  #: the decimal mark, if it is known
    usual_mark: str | None = "."  #: the one to assume where no number shows it
    #: The label columns, if the format names them.
    own_labels: Callable[[], list[str]] = list
    #: The parent of each of those that has one, if they form a tree.
    parents: dict[str, str] = field(default_factory=dict)
    #: Each row's tags, if the format has them apart from its columns.
    own_tags: list[tuple[str, ...]] | None = None
    #: The columns are x0, x1 and so on, and one that the file never mentions is zero.
    open_ended: bool = False
    #: Strings were saved as such, so "01" is not the number 1.
    has_types: bool = False
    #: The cells of columns to keep, where `columns` does not have them exactly as written.
    kept: dict[str, list[Any]] = field(default_factory=dict)
    #: Each row's place among the file's records, from 0. None if no record was dropped.
    places: IntVector | None = None

    @cached_property
    def names(self) -> list[str]:
        """Return the names of the columns that were read."""
        return [column.name for column in self.columns]

    def column(self, position: int) -> FloatVector:
        """Return one column's numbers."""
        return dense(self.values[:, [position]]).ravel()

    def only(self, positions: Sequence[int]) -> "Table":
        """Return a table of these columns alone."""
        is_dense = isinstance(self.values, np.ndarray)
        values = self.values.take(positions, axis=1) if is_dense else self.values[:, positions]
        return replace(self, columns=[self.columns[i] for i in positions], values=values)

    def extended(self, columns: list[Column], values: Matrix) -> "Table":
        """Return the table with more columns at its end. It stays dense or sparse."""
        from scipy import sparse

        if isinstance(self.values, np.ndarray):
            values = np.hstack([self.values, dense(values)])
        else:
            values = sparse.hstack([self.values, sparse.csr_array(values)], format="csr")
        return replace(self, columns=[*self.columns, *columns], values=values)

    def positions(self, wanted: Sequence[str], role: str) -> list[int]:
        """Find columns by name. `role` says what they are for, in the error if one is absent."""
        find_columns(self.path, self.header or self.names, wanted, role)
        return find_columns(self.path, self.names, wanted, role)

    def cells(self, position: int, verbatim: bool = False) -> tuple[list[str], IntVector]:
        """Return a column's texts, and each row's position among them. A missing cell is ""."""
        column = self.columns[position]
        values = self.column(position)
        if column.texts is None:
            distinct, codes = np.unique(values, return_inverse=True)
            return [number_text(value) for value in distinct.tolist()], codes
        texts = column.texts if verbatim or column.declared else map(tidy, column.texts)
        return [*texts, ""], np.where(np.isnan(values), len(column.texts), values).astype(np.intp)

    def number_cells(self, position: int) -> tuple[list[str], IntVector]:
        """Return `cells`, with the file's own numbers spelled so that they suit either mark."""
        texts, codes = self.cells(position)
        typed = self.columns[position].typed
        return [without_mark(float(text)) if text in typed else text for text in texts], codes

    def row_texts(self, position: int, verbatim: bool = False) -> NDArray[np.object_]:
        """Return each row's cell in a column, as text."""
        texts, codes = self.cells(position, verbatim)
        return np.array(texts, dtype=object)[codes]

    def verbatim(self, names: Sequence[str]) -> dict[str, list[Any]]:
        """Return these columns as they were written, to be copied to an output."""
        columns = zip(names, self.positions(names, "columns to keep"), strict=True)
        return {
            name: self.kept.get(self.names[i]) or self.row_texts(i, verbatim=True).tolist()
            for name, i in columns
        }

    def error(self, row: int, position: int, problem: str) -> InputError:
        """Return an error about one cell, which names its line and column."""
        name = self.columns[position].name
        return InputError(f"{self.path}, line {self.lines[row]}, column '{name}': {problem}")

    @contextmanager
    def locating_bad_cells(self, position: int) -> Iterator[None]:
        """Turn a `BadCell` in this column into an error that names the cell's first line."""
        try:
            yield
        except BadCell as error:
            text, why = error.args
            texts, codes = self.cells(position)
            line = self.lines[np.argmax(codes == texts.index(text))]
            raise InputError(
                f"{self.path}, column '{self.columns[position].name}': {text[:40]!r} on line "
                f"{line} {why}"
            ) from None


def number_text(value: float) -> str:
    """Write a number as a cell would have it: 2.0 as 2, and NaN as nothing."""
    return "" if value != value else repr(value).removesuffix(".0")


def without_mark(value: float) -> str:
    """Write a number with no decimal mark, so that it suits any column: 1.5 becomes 15e-1."""
    if value % 1 > 0:
        sign, digits, exponent = Decimal(repr(value)).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return "" if value != value else f"{value:.0f}"


def stacked(blocks: Iterator[Table]) -> Table:
    """Join a reader's blocks. If there are several, they must be dense, with the same columns."""
    first = next(blocks)
    second = next(blocks, None)
    if second is None:
        return first
    columns = list(first.columns)
    lines = []
    places = []
    values = np.empty((0, len(columns)))
    texts: dict[int, list[str]] = {}
    kept: dict[str, list[Any]] = {}
    for block in chain([first, second], blocks):
        start = len(values)
        values.resize((start + len(block.lines), len(columns)), refcheck=False)  # with no copy
        lines.append(block.lines)
        places.append(np.arange(start, len(values)) if block.places is None else block.places)
        for name, cells in block.kept.items():
            kept.setdefault(name, []).extend(cells)
        for position, column in enumerate(block.columns):
            if column.texts is None and position not in texts:
                continue
            if position not in texts:
                texts[position] = _to_texts(values[:start, position])
            own = block.values[:, position]
            more = _to_texts(own) if column.texts is None else column.texts
            own += len(texts[position])
            texts[position] += map(str.strip, more)  # or `cells` would copy them all
            columns[position] = column if column.problem else columns[position]
        values[start:] = block.values
    for position, own_texts in texts.items():
        columns[position] = replace(columns[position], texts=tuple(own_texts))
    all_places = np.concatenate(places)
    return replace(
        block,
        columns=columns,
        values=values,
        lines=np.concatenate(lines),
        kept=kept,
        places=None if np.array_equal(all_places, np.arange(len(values))) else all_places,
    )


def _to_texts(numbers: FloatVector) -> list[str]:
    """Return the distinct numbers as texts, and overwrite each number with its text's position."""
    distinct, numbers[:] = np.unique(numbers, return_inverse=True)
    return list(map(without_mark, distinct.tolist()))


def with_columns(table: Table, names: Sequence[str]) -> Table:
    """Give an open-ended table exactly these columns. Those that it lacks are zero."""
    from scipy import sparse

    position = {name: i for i, name in enumerate(table.names)}
    zeros = sparse.csr_array((len(table.lines), 1))
    values = sparse.hstack([table.values, zeros], format="csr")
    chosen = values[:, [position.get(name, len(position)) for name in names]]
    return replace(table, columns=list(map(Column, names)), values=chosen)
