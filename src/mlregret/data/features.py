"""From a table's columns to features: numbers, categories and text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.core.sparsity import dense
from mlregret.data import cells
from mlregret.data.guessing import is_id, is_prose
from mlregret.data.request import Request
from mlregret.data.table import Table, with_columns


@dataclass(frozen=True)
class Features:
    names: list[str]
    values: Any  #: dense or CSR; what it holds in a text column means nothing
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)
    texts: dict[int, np.ndarray] = field(default_factory=dict)
    mark: str | None = None

    def matrix(self) -> Any:
        if not self.texts:
            return self.values
        import pandas as pd

        frame = pd.DataFrame(dense(self.values), columns=self.names, copy=False)
        for column, texts in self.texts.items():
            frame.isetitem(column, pd.array(texts, pd.StringDtype("python"), copy=False))
        return frame

    def renumbered(self, categories: dict[int, tuple[str, ...]]) -> Self:
        """With positions among other categories; NaN for one that is not among them."""
        changed = {}
        for column, own in self.categories.items():
            if own != categories[column]:
                new = np.array([*cells.positions_among(own, categories[column]), np.nan])
                old = dense(self.values[:, [column]]).ravel()
                changed[column] = new[np.nan_to_num(old, nan=-1).astype(int)]
        return replace(self, values=_with(self.values, changed), categories=categories)


def found_features(table: Table, positions: list[int], request: Request) -> Features:
    """The features of a first file, each of the kind that it is named as or looks like.

    This uses up the table's values.
    """
    text = set(table.positions(request.text, "text"))
    text.update(position for position in positions if table.columns[position].is_text)
    nominal = set(table.positions(request.nominal, "nominal features"))
    open_cells, prose = {}, {}
    for position in positions:
        column = table.columns[position]
        if position in text:
            continue
        if column.texts is not None and not column.declared and position not in nominal:
            open_cells[position] = table.cells(position)
            if is_prose(*open_cells[position]):
                say(f"{table.path}: column '{column.name}' is prose, and is read as text")
                prose[position] = open_cells.pop(position)
                continue
        if column.problem:
            raise InputError(f"{table.path}, column '{column.name}': {column.problem}")
    mark = table.mark or cells.evident_mark(chain(*(texts for texts, _ in open_cells.values())))

    changed, categories, texts = {}, {}, {}
    for index, position in enumerate(positions):
        column = table.columns[position]
        if position in text or position in prose:
            texts[index] = _text(*prose.get(position) or table.cells(position))
        elif position in nominal:
            written, codes = table.cells(position)
            categories[index], changed[index] = _coded(written, codes, set(written) - {"", "?"})
        elif position in open_cells:
            written, codes = open_cells[position]
            with table.placing_errors(position):
                numbers = cells.numbers_or_none(written, mark, table.usual_mark)
            if numbers is None:
                categories[index], changed[index] = _coded(written, codes, cells.present(written))
            else:
                changed[index] = np.array(numbers)[codes]
        elif column.texts:
            categories[index] = column.texts
    names = [table.columns[position].name for position in positions]
    values = _finished(table, positions, _compacted(table.values, positions), changed)
    for index, position in enumerate(positions if isinstance(values, np.ndarray) else ()):
        chosen = index in texts or position in nominal or table.columns[position].declared
        if not chosen and is_id(names[index], values[:, index], index in categories):
            warn(
                f"{table.path}: column '{names[index]}' looks like an ID, and is used as a "
                "feature; leave it out with --ignore"
            )
    return Features(names, values, categories, texts, mark)


def known_features(table: Table, layout: dict[str, Any]) -> Features:
    """A later file's features, of the kinds in the first's layout, with their own categories."""
    names, text, nominal = layout["features"], set(layout["text"]), layout["categories"]
    if table.open_ended and layout["open_ended"]:
        table = with_columns(table, names)
    positions = table.positions(names, "features")
    written = {
        index: table.cells(position)
        for index, (name, position) in enumerate(zip(names, positions, strict=True))
        if table.columns[position].texts is not None and name not in text and name not in nominal
    }
    mark = table.mark or cells.evident_mark(chain(*(texts for texts, _ in written.values())))
    changed, categories, texts = {}, {}, {}
    for index, (name, position) in enumerate(zip(names, positions, strict=True)):
        column = table.columns[position]
        if name in text:
            texts[index] = _text(*table.cells(position))
        elif name in nominal and column.declared:
            categories[index] = column.texts or ()
        elif name in nominal:
            own, codes = table.cells(position)
            kept = {*cells.present(own), *set(own).intersection(nominal[name])}
            categories[index], changed[index] = _coded(own, codes, kept)
        elif index in written:
            own, codes = written[index]
            with table.placing_errors(position):
                changed[index] = np.array(cells.numbers(own, mark, table.usual_mark))[codes]
    values = _finished(table, positions, table.only(positions).values, changed)
    return Features(names, values, categories, texts, mark)


def _text(texts: list[str], codes: np.ndarray) -> np.ndarray:
    return np.array(texts, dtype=object)[codes]


def _coded(
    texts: Sequence[str], codes: np.ndarray, values: Any
) -> tuple[tuple[str, ...], np.ndarray]:
    categories = cells.category_order(values)
    position = {text: i for i, text in enumerate(categories)}
    return categories, np.array([position.get(text, np.nan) for text in texts], float)[codes]


def _compacted(values: Any, positions: list[int]) -> Any:
    """These columns, in the matrix's own memory: a large file's numbers are held only once."""
    if not isinstance(values, np.ndarray):
        return values if len(positions) == values.shape[1] else values[:, positions]
    values = np.ascontiguousarray(values)
    chosen = values.ravel()[: len(values) * len(positions)].reshape(len(values), -1)
    step = 2**15 // len(positions) + 1
    for start in range(0, len(values), step):
        chosen[start : start + step] = values[start : start + step].take(positions, axis=1)
    return chosen


def _finished(
    table: Table, positions: list[int], values: Any, changed: dict[int, np.ndarray]
) -> Any:
    values = _with(values, changed)
    if np.isinf(values if isinstance(values, np.ndarray) else values.data).any():
        row, index = np.transpose((abs(values) == np.inf).nonzero())[0]
        raise table.error(row, positions[index], "the value is infinite")
    return values


def _with(values: Any, changed: dict[int, np.ndarray]) -> Any:
    """A dense matrix is changed in place."""
    if isinstance(values, np.ndarray):
        for column, new in changed.items():
            values[:, column] = new
    elif changed:
        from scipy import sparse

        order = np.arange(values.shape[1])
        order[list(changed)] = len(order) + np.arange(len(changed))
        new = sparse.csr_array(np.column_stack(list(changed.values())))
        values = sparse.hstack([values, new], format="csr")[:, order].sorted_indices()
    return values
