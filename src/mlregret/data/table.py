"""A file's columns as read, before any of them is a label or a feature."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.data.cells import BadCell
from mlregret.data.names import find_columns, tidy


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    #: The texts of a column that holds their positions. None for numbers.
    texts: tuple[str, ...] | None = None
    #: Why it can be neither numbers nor categories. It may still be text, a label or a group.
    problem: str | None = None
    #: The file says what the texts are. Otherwise that is found from them, and they may repeat.
    declared: bool = False
    is_text: bool = False  #: the format knows it to be free text


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Column]
    values: Any  #: dense or CSR; NaN where missing
    lines: np.ndarray  #: each row's line in the file
    header: Sequence[str] = ()  #: every column's name, if some were not read
    separator: str | None = None
    mark: str | None = None  #: the decimal mark, if it is known
    usual_mark: str | None = "."  #: the one to assume where no number shows it
    #: The label columns, if the format names them.
    own_labels: Callable[[], list[str]] = list
    #: Each row's tags, if the format has them apart from its columns.
    own_tags: list[tuple[str, ...]] | None = None
    #: The columns are x0, x1 and so on, and one that the file never mentions is zero.
    open_ended: bool = False

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def column(self, position: int) -> np.ndarray:
        if isinstance(self.values, np.ndarray):
            return self.values[:, position].copy()
        return self.values[:, [position]].toarray().ravel()

    def only(self, positions: Sequence[int]) -> "Table":
        is_dense = isinstance(self.values, np.ndarray)
        values = self.values.take(positions, axis=1) if is_dense else self.values[:, positions]
        return replace(self, columns=[self.columns[i] for i in positions], values=values)

    def positions(self, wanted: Sequence[str], role: str) -> list[int]:
        find_columns(self.path, self.header or self.names, wanted, role)
        return find_columns(self.path, self.names, wanted, role)

    def cells(self, position: int, verbatim: bool = False) -> tuple[list[str], np.ndarray]:
        """Any column as texts, and each row's position among them. A missing cell is ""."""
        column, values = self.columns[position], self.column(position)
        if column.texts is None:
            distinct, codes = np.unique(values, return_inverse=True)
            return [written(value) for value in distinct.tolist()], codes
        texts = column.texts if verbatim or column.declared else map(tidy, column.texts)
        return [*texts, ""], np.where(np.isnan(values), len(column.texts), values).astype(np.intp)

    def verbatim(self, names: Sequence[str]) -> dict[str, list[str]]:
        """These columns as they were written, to be copied to an output."""
        kept = {}
        for name, position in zip(names, self.positions(names, "columns to keep"), strict=True):
            texts, codes = self.cells(position, verbatim=True)
            kept[name] = [texts[code] for code in codes.tolist()]
        return kept

    def error(self, row: int, position: int, problem: str) -> InputError:
        name = self.columns[position].name
        return InputError(f"{self.path}, line {self.lines[row]}, column '{name}': {problem}")

    @contextmanager
    def placing_errors(self, position: int) -> Iterator[None]:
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


def written(value: float) -> str:
    return "" if value != value else repr(value).removesuffix(".0")


def without_mark(value: float) -> str:
    """A number that reads the same whatever the decimal mark of the cells around it."""
    if value % 1 > 0:
        sign, digits, exponent = Decimal(repr(value)).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return "" if value != value else f"{value:.0f}"


def stacked(blocks: Iterator[Table]) -> Table:
    """One table from a reader's blocks. If there are several, they are dense and alike."""
    first, second = next(blocks), next(blocks, None)
    if second is None:
        return first
    columns, lines = list(first.columns), []
    values = np.empty((0, len(columns)))
    texts: dict[int, list[str]] = {}
    for block in chain([first, second], blocks):
        start = len(values)
        values.resize((start + len(block.lines), len(columns)), refcheck=False)  # with no copy
        lines.append(block.lines)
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
    return replace(block, columns=columns, values=values, lines=np.concatenate(lines))


def _to_texts(numbers: np.ndarray) -> list[str]:
    """For numbers in a column that has text elsewhere. They become positions among the result."""
    distinct, numbers[:] = np.unique(numbers, return_inverse=True)
    return list(map(without_mark, distinct.tolist()))


def with_columns(table: Table, names: Sequence[str]) -> Table:
    """An open-ended table with just these columns."""
    from scipy import sparse

    position = {name: i for i, name in enumerate(table.names)}
    zeros = sparse.csr_array((len(table.lines), 1))
    values = sparse.hstack([table.values, zeros], format="csr")
    chosen = values[:, [position.get(name, len(position)) for name in names]]
    return replace(table, columns=list(map(Column, names)), values=chosen)
