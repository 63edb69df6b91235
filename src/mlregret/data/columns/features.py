"""From a table's columns to features: numbers, categories and text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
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
from mlregret.data.columns.compound import are_date_parts, evident_parts, source_columns, with_parts
from mlregret.data.columns.conventions import Conventions, learn_order
from mlregret.data.columns.guessing import is_id, is_prose
from mlregret.data.names import listing
from mlregret.data.request import Request
from mlregret.data.table import Table, with_columns

#: A column's texts, and each row's position among them.
_Cells = tuple[list[str], IntVector]


@dataclass(frozen=True)
class Features:
    """A file's features, each of which is a number, a category or a text."""

    names: list[str]
    values: Matrix  #: rows by features; what it holds in a text column means nothing
    #: Those of each nominal column, whose values are positions among them.
    categories: Categories = field(default_factory=dict)
    #: The cells of each text column.
    texts: dict[int, NDArray[np.object_]] = field(default_factory=dict)
    mark: str | None = None  #: the decimal mark, if the numbers showed it
    #: Whether the day comes before the month, for each date that showed it.
    day_first: dict[str, bool] = field(default_factory=dict)

    def matrix(self) -> Any:
        """Return the features as a learner takes them: the values, or with texts a DataFrame."""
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
                # The last, at -1, is for a missing value.
                new_code = np.array([*cells.positions_among(own, categories[column]), np.nan])
                old_codes = dense(self.values[:, [column]]).ravel()
                changed[column] = new_code[np.nan_to_num(old_codes, nan=-1).astype(int)]
        return replace(self, values=_with_replaced(self.values, changed), categories=categories)


@dataclass(frozen=True)
class _Kinds:
    """Which of a first file's columns hold what, by their positions in its table."""

    text: set[int]
    nominal: set[int]  #: those to read as categories, even if they spell numbers
    undecided: dict[int, _Cells]  #: numbers if all their cells are, or else categories


def first_features(table: Table, positions: list[int], request: Request) -> Features:
    """Make a first file's features, each of the kind that the user named or that it looks like.

    This overwrites the table's values.
    """
    text = set(table.positions(request.text, "text"))
    text.update(position for position in positions if table.columns[position].is_text)
    nominal = set(table.positions(request.nominal, "nominal features"))
    day_first: dict[str, bool] = {}
    table, positions = _with_compounds(
        table, positions, named=text | nominal, day_first=day_first, limits=request.limits
    )
    kinds = _guessed_kinds(table, positions, text=text, nominal=nominal)
    features = _converted(table, positions, kinds)
    _warn_of_ids(table, positions, kinds, features)
    return replace(features, day_first=day_first)


def _guessed_kinds(table: Table, positions: list[int], text: set[int], nominal: set[int]) -> _Kinds:
    """Add the columns of prose to those named as text, and those of codes to the nominal ones."""
    kinds = _Kinds(text=set(text), nominal=set(nominal), undecided={})
    for position in positions:
        column = table.columns[position]
        if position in text:
            continue
        if column.texts is not None and not column.declared and position not in nominal:
            written, codes = table.cells(position)
            if is_prose(written, codes):
                say(f"{table.path}: column '{column.name}' is prose, and is read as text")
                kinds.text.add(position)
                continue
            kinds.undecided[position] = (written, codes)
            if table.has_types and cells.are_codes(written):
                say(f"{table.path}: column '{column.name}' has codes, and is read as categories")
                kinds.nominal.add(position)
        if column.problem:
            raise InputError(f"{table.path}, column '{column.name}': {column.problem}")
    return kinds


def _converted(table: Table, positions: list[int], kinds: _Kinds) -> Features:
    """Make a feature of each of these columns, of its kind."""
    mark = _decimal_mark(table, kinds.undecided.values())
    changed = {}  # the values of the features whose columns do not hold them already
    categories = {}
    texts = {}
    for index, position in enumerate(positions):
        column = table.columns[position]
        if position in kinds.text:
            texts[index] = table.row_texts(position)
        elif position in kinds.nominal:
            written, codes = table.cells(position)
            filled = set(written) - {"", "?"}
            categories[index], changed[index] = _as_categories(written, codes, filled)
        elif position in kinds.undecided:
            written, codes = kinds.undecided[position]
            with table.locating_bad_cells(position):
                numbers = cells.numbers_or_none(written, mark, table.usual_mark)
            if numbers is None:
                present = cells.present(written)
                if cells.have_several_units(present):
                    warn(
                        f"{table.path}: column '{column.name}' has amounts in several units, and "
                        "is read as categories; plain numbers in one unit would tell more"
                    )
                categories[index], changed[index] = _as_categories(written, codes, present)
            else:
                changed[index] = np.array(numbers)[codes]
        elif column.texts:
            categories[index] = column.texts
    names = [table.columns[position].name for position in positions]
    values = _with_replaced(_compacted(table.values, positions), changed)
    _check_finite(table, positions, values)
    return Features(names, values, categories=categories, texts=texts, mark=mark)


def _warn_of_ids(table: Table, positions: list[int], kinds: _Kinds, features: Features) -> None:
    if not isinstance(features.values, np.ndarray):
        return
    for index, position in enumerate(positions):
        if position in kinds.text or position in kinds.nominal or table.columns[position].declared:
            continue
        name = features.names[index]
        if is_id(name, features.values[:, index], is_nominal=index in features.categories):
            warn(
                f"{table.path}: column '{name}' looks like an ID, and is read as a "
                "feature; leave it out with `ignore=`"
            )


def _decimal_mark(table: Table, columns: Iterable[_Cells]) -> str | None:
    """Return the decimal mark that the table's numbers are read with, if any of them has one."""
    if table.mark:
        return table.mark
    written = [text for texts, _ in columns for text in texts]
    if mark := cells.evident_mark(written):
        return mark
    usual = table.usual_mark
    has_usual = usual and any(usual in text and cells.is_number(text) for text in written)
    return usual if has_usual else None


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
            order = learn_order(table, position, day_first) if are_date_parts(parts) else None
            table = with_parts(table, position, parts, order, limits)
        else:
            expanded.append(position)
    return table, expanded


def later_features(table: Table, layout: dict[str, Any], conventions: Conventions) -> Features:
    """Make a later file's features, of the kinds in `layout`, but with its own categories.

    All the blocks of one file share their `conventions`.
    """
    names = layout["features"]
    text = set(layout["text"])
    nominal = layout["categories"]
    if table.open_ended and layout["open_ended"]:
        table = with_columns(table, names)
    sources = source_columns(names, layout["columns"])
    table = _with_known_compounds(table, sources, conventions)
    positions = table.positions(names, "features")
    numeric = [name for name in names if name in sources and not (name in text or name in nominal)]
    mark = conventions.mark(table, numeric)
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
            written, codes = table.cells(position)
            # A word such as NA is no missing value if it was a category in training.
            kept = {cell for cell in written if not cells.is_missing(cell) or cell in nominal[name]}
            categories[index], changed[index] = _as_categories(written, codes, kept)
        elif column.texts is not None:  # numbers that this file's reader has left as text
            written, codes = table.number_cells(position)
            with table.locating_bad_cells(position):
                numbers = cells.numbers(
                    written, mark, table.usual_mark, either_mark=conventions.reads_cells_alone
                )
            changed[index] = np.array(numbers)[codes]
    values = _with_replaced(table.only(positions).values, changed)
    _check_finite(table, positions, values)
    return Features(names, values, categories=categories, texts=texts)


def _with_known_compounds(
    table: Table, sources: dict[str, list[str]], conventions: Conventions
) -> Table:
    """Add the parts of each column that gave the first file several features."""
    positions = table.positions(list(sources), "features")
    dates = [source for source, parts in sources.items() if are_date_parts(parts)]
    for (source, parts), position in zip(sources.items(), positions, strict=True):
        if parts != [source]:
            table = replace(table, header=())  # which would not name the parts
            day_first = conventions.day_first(table, source, dates) if source in dates else None
            table = with_parts(table, position, parts, day_first, DEFAULT_LIMITS)
    return table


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
    """Put the `values` in order as categories, and give each row's position among them or NaN."""
    categories = cells.category_order(values)
    position = {text: i for i, text in enumerate(categories)}
    return categories, np.array([position.get(text, np.nan) for text in texts], float)[codes]


def _compacted(values: Matrix, positions: list[int]) -> Matrix:
    """Move these columns to the start of the matrix's memory, so as to need no second copy."""
    if not isinstance(values, np.ndarray):
        return values if len(positions) == values.shape[1] else values[:, positions]
    values = np.ascontiguousarray(values)
    rows = len(values)
    memory = values.ravel()[: rows * len(positions)]
    chosen = memory.reshape(rows, -1)
    step = 2**15 // len(positions) + 1  # rows, so few that their copy is small
    for start in range(0, rows, step):
        chosen[start : start + step] = values[start : start + step].take(positions, axis=1)
    return chosen


def _check_finite(table: Table, positions: list[int], values: Matrix) -> None:
    stored = values if isinstance(values, np.ndarray) else values.data
    if np.isinf(stored).any():
        rows, indices = (abs(values) == np.inf).nonzero()
        raise table.error(rows[0], positions[indices[0]], "the value is infinite")


def _with_replaced(values: Matrix, changed: dict[int, FloatVector]) -> Matrix:
    """Replace the columns in `changed`. A dense matrix is changed in place."""
    if isinstance(values, np.ndarray):
        for column, new in changed.items():
            values[:, column] = new
    elif changed:
        # Append the new columns, and then pick each in the place of its old one.
        order = np.arange(values.shape[1])
        order[list(changed)] = len(order) + np.arange(len(changed))
        new = sparse.csr_array(np.column_stack(list(changed.values())))
        values = sparse.hstack([values, new], format="csr")[:, order].sorted_indices()
    return values
