"""From a table's columns to features: numbers, categories and text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlregret.core.arrays import Categories, FloatVector, IntVector, Matrix
from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.core.messages import say, warn
from mlregret.core.sparsity import dense
from mlregret.data.columns import cells
from mlregret.data.columns.compound import evident_parts, source_columns, with_parts
from mlregret.data.columns.guessing import is_id, is_prose
from mlregret.data.names import listing
from mlregret.data.request import Request
from mlregret.data.table import Table, with_columns


@dataclass(frozen=True)
class Features:
    names: list[str]
    values: Matrix  #: rows by features; what it holds in a text column means nothing
    categories: Categories = field(default_factory=dict)
    texts: dict[int, NDArray[np.object_]] = field(default_factory=dict)
    mark: str | None = None  #: the decimal mark, if the numbers showed it
    #: Whether the day comes before the month, for each date that showed it.
    day_first: dict[str, bool] = field(default_factory=dict)

    def matrix(self) -> Any:
        if not self.texts:
            return self.values
        import pandas as pd

        frame = pd.DataFrame(dense(self.values), columns=self.names, copy=False)
        for column, texts in self.texts.items():
            frame.isetitem(column, pd.array(texts, pd.StringDtype("python"), copy=False))
        return frame

    def renumbered(self, categories: Categories) -> Self:
        """Recode the nominal columns by other categories. A value that these lack becomes NaN."""
        changed = {}
        for column, own in self.categories.items():
            if own != categories[column]:
                new = np.array([*cells.positions_among(own, categories[column]), np.nan])
                old = dense(self.values[:, [column]]).ravel()
                changed[column] = new[np.nan_to_num(old, nan=-1).astype(int)]
        return replace(self, values=_with_replaced(self.values, changed), categories=categories)


def first_features(table: Table, positions: list[int], request: Request) -> Features:
    """Make a first file's features, each of the kind that the user named or that it looks like.

    This overwrites the table's values.
    """
    text = set(table.positions(request.text, "text"))
    text.update(position for position in positions if table.columns[position].is_text)
    nominal = set(table.positions(request.nominal, "nominal features"))
    day_first: dict[str, bool] = {}
    table, positions = _with_compounds(table, positions, text | nominal, day_first, request.limits)
    undecided = {}
    for position in positions:
        column = table.columns[position]
        if position in text:
            continue
        if column.texts is not None and not column.declared and position not in nominal:
            undecided[position] = table.cells(position)
            if is_prose(*undecided[position]):
                say(f"{table.path}: column '{column.name}' is prose, and is read as text")
                text.add(position)
                del undecided[position]
                continue
            if table.has_types and cells.are_codes(undecided[position][0]):
                say(f"{table.path}: column '{column.name}' has codes, and is read as categories")
                nominal.add(position)
        if column.problem:
            raise InputError(f"{table.path}, column '{column.name}': {column.problem}")
    mark = table.mark or cells.evident_mark(chain(*(texts for texts, _ in undecided.values())))

    changed = {}
    categories = {}
    texts = {}
    for index, position in enumerate(positions):
        column = table.columns[position]
        if position in text:
            texts[index] = table.row_texts(position)
        elif position in nominal:
            written, codes = table.cells(position)
            categories[index], changed[index] = _as_categories(
                written, codes, set(written) - {"", "?"}
            )
        elif position in undecided:
            written, codes = undecided[position]
            with table.locating_bad_cells(position):
                numbers = cells.numbers_or_none(written, mark, table.usual_mark)
            if numbers is None:
                categories[index], changed[index] = _as_categories(
                    written, codes, cells.present(written)
                )
            else:
                changed[index] = np.array(numbers)[codes]
        elif column.texts:
            categories[index] = column.texts
    names = [table.columns[position].name for position in positions]
    values = _finite(table, positions, _compacted(table.values, positions), changed)
    for index, position in enumerate(positions if isinstance(values, np.ndarray) else ()):
        chosen = index in texts or position in nominal or table.columns[position].declared
        if not chosen and is_id(names[index], values[:, index], index in categories):
            warn(
                f"{table.path}: column '{names[index]}' looks like an ID, and is used as a "
                "feature; leave it out with `ignore=`"
            )
    return Features(names, values, categories, texts, mark, day_first)


def _with_compounds(
    table: Table, positions: list[int], named: set[int], day_first: dict[str, bool], limits: Limits
) -> tuple[Table, list[int]]:
    """Add the parts of vectors and dates. Also return `positions`, with the parts in place."""
    expanded: list[int] = []
    for position in positions:
        if position not in named and (parts := evident_parts(table, position)):
            name = table.columns[position].name
            say(f"{table.path}: column '{name}' is read as the numbers {listing(parts, 4)}")
            expanded += range(len(table.columns), len(table.columns) + len(parts))
            table = with_parts(table, position, parts, day_first, limits)
        else:
            expanded.append(position)
    return table, expanded


def later_features(table: Table, layout: dict[str, Any]) -> Features:
    """Make a later file's features, of the kinds in `layout`, but with its own categories."""
    names = layout["features"]
    text = set(layout["text"])
    nominal = layout["categories"]
    if table.open_ended and layout["open_ended"]:
        table = with_columns(table, names)
    day_first = dict(layout.get("day_first", {}))
    sources = source_columns(names, layout["columns"])
    found = table.positions(list(sources), "features")
    for (source, parts), position in zip(sources.items(), found, strict=True):
        if parts != [source]:
            table = with_parts(
                replace(table, header=()), position, parts, day_first, DEFAULT_LIMITS
            )
    positions = table.positions(names, "features")
    written = {
        index: table.cells(position)
        for index, (name, position) in enumerate(zip(names, positions, strict=True))
        if table.columns[position].texts is not None and name not in text and name not in nominal
    }
    mark = table.mark or cells.evident_mark(chain(*(texts for texts, _ in written.values())))
    changed = {}
    categories = {}
    texts = {}
    for index, (name, position) in enumerate(zip(names, positions, strict=True)):
        column = table.columns[position]
        if name in text:
            texts[index] = table.row_texts(position)
        elif name in nominal and column.declared:
            categories[index] = column.texts or ()
        elif name in nominal:
            own, codes = table.cells(position)
            kept = {*cells.present(own), *set(own).intersection(nominal[name])}
            categories[index], changed[index] = _as_categories(own, codes, kept)
        elif index in written:
            own, codes = written[index]
            with table.locating_bad_cells(position):
                changed[index] = np.array(cells.numbers(own, mark, table.usual_mark))[codes]
    values = _finite(table, positions, table.only(positions).values, changed)
    return Features(names, values, categories, texts, mark, day_first)


def joined(parts: list[Features]) -> Features:
    """Stack the rows of several files, with the categories of them all."""
    first = parts[0]
    if len(parts) == 1:
        return first
    categories = dict(first.categories)
    for part in parts[1:]:
        for column, own in part.categories.items():
            unknown = np.isnan(cells.positions_among(own, categories[column]))
            if new := [value for value, is_new in zip(own, unknown, strict=True) if is_new]:
                categories[column] = cells.category_order([*categories[column], *new])
    matrices = [part.renumbered(categories).values for part in parts]
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        values = np.vstack(matrices)
    else:
        values = sparse.vstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    texts = {i: np.concatenate([part.texts[i] for part in parts]) for i in first.texts}
    return replace(first, values=values, categories=categories, texts=texts)


def _as_categories(
    texts: Sequence[str], codes: IntVector, values: Iterable[str]
) -> tuple[tuple[str, ...], FloatVector]:
    categories = cells.category_order(values)
    position = {text: i for i, text in enumerate(categories)}
    return categories, np.array([position.get(text, np.nan) for text in texts], float)[codes]


def _compacted(values: Matrix, positions: list[int]) -> Matrix:
    """Move these columns to the start of the matrix's memory, so as to need no second copy."""
    if not isinstance(values, np.ndarray):
        return values if len(positions) == values.shape[1] else values[:, positions]
    values = np.ascontiguousarray(values)
    chosen = values.ravel()[: len(values) * len(positions)].reshape(len(values), -1)
    step = 2**15 // len(positions) + 1
    for start in range(0, len(values), step):
        chosen[start : start + step] = values[start : start + step].take(positions, axis=1)
    return chosen


def _finite(
    table: Table, positions: list[int], values: Matrix, changed: dict[int, FloatVector]
) -> Matrix:
    values = _with_replaced(values, changed)
    if np.isinf(values if isinstance(values, np.ndarray) else values.data).any():
        row, index = np.transpose((abs(values) == np.inf).nonzero())[0]
        raise table.error(row, positions[index], "the value is infinite")
    return values


def _with_replaced(values: Matrix, changed: dict[int, FloatVector]) -> Matrix:
    """Replace the columns in `changed`. A dense matrix is changed in place."""
    if isinstance(values, np.ndarray):
        for column, new in changed.items():
            values[:, column] = new
    elif changed:
        order = np.arange(values.shape[1])
        order[list(changed)] = len(order) + np.arange(len(changed))
        new = sparse.csr_array(np.column_stack(list(changed.values())))
        values = sparse.hstack([values, new], format="csr")[:, order].sorted_indices()
    return values
