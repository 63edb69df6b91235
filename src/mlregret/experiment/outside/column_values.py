"""The numbers in the columns of a file about labels, and which columns cannot be labels."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector
from mlregret.core.errors import InputError
from mlregret.data.columns import cells
from mlregret.data.columns.guessing import ID_NAME
from mlregret.data.names import folded
from mlregret.data.table import Table


def numbers_in(table: Table, positions: Sequence[int], are_labels: bool = True) -> FloatMatrix:
    """Return the columns as finite numbers, or refuse the first cell that is none.

    If they `are_labels`, words such as yes and no count, and a matrix of -1 and 1 becomes 0 and 1.
    """
    written = {i: table.cells(i) for i in positions if table.columns[i].texts is not None}
    all_texts = chain.from_iterable(texts for texts, _ in written.values())
    decimal_mark = table.mark or cells.evident_mark(all_texts)
    matrix = np.empty((len(table.lines), len(positions)))
    for index, position in enumerate(positions):
        if position not in written:
            matrix[:, index] = table.column(position)
            continue
        texts, codes = written[position]
        truths = [cells.truth_value(text) if text else np.nan for text in texts]
        with table.locating_bad_cells(position):
            are_truths = are_labels and None not in truths
            numbers = truths if are_truths else cells.numbers(texts, decimal_mark, table.usual_mark)
        matrix[:, index] = np.array(numbers)[codes]
    if not np.isfinite(matrix).all():
        row, index = np.argwhere(~np.isfinite(matrix))[0]
        raise table.error(row, positions[index], "the value is missing or infinite")
    are_signs = are_labels and (abs(matrix) == 1).all()
    return matrix.clip(0) if are_signs else matrix


def numbers_or_nan(table: Table, position: int) -> FloatVector:
    """Return a column's numbers. If it holds other text too, they are all NaN."""
    if table.columns[position].texts is None:
        return table.column(position)
    try:
        return numbers_in(table, [position])[:, 0]
    except InputError:
        return np.full(len(table.lines), np.nan)


def in_unit_range(values: FloatArray) -> NDArray[np.bool_]:
    """Mark the values that could be probabilities."""
    return (values >= 0) & (values <= 1)


def is_like(table: Table, position: int, labels: FloatMatrix) -> bool:
    """Tell whether a column holds what the labels' columns do: 0/1, probabilities or scores."""
    values = numbers_or_nan(table, position)
    if np.isin(labels, (0, 1)).all():
        return bool(np.isin(values, (0, 1)).all())
    if in_unit_range(labels).all():
        return bool(in_unit_range(values).all())
    is_a_count = (values % 1 == 0).all() and (labels % 1 > 0).any()
    return bool(np.isfinite(values).all() and not is_a_count)


def is_text(table: Table, position: int) -> bool:
    """Tell whether most of a column's texts are neither numbers nor words such as yes and no."""
    if table.columns[position].texts is None:
        return False
    texts, _ = table.cells(position)
    present = cells.present(texts)
    numeric = [t for t in present if cells.truth_value(t) is not None or cells.is_number(t)]
    return 2 * len(numeric) < len(present)


def is_id_or_text(table: Table, position: int) -> bool:
    """Tell whether a column holds text, or whole numbers that serve to name the rows."""
    column = table.columns[position]
    if column.texts is not None:
        return is_text(table, position)
    values = table.column(position)
    if not (values % 1 == 0).all():
        return False
    are_distinct = len(np.unique(values)) == len(values)
    if are_distinct and folded(column.name) in ("id", "index"):
        return True
    return bool(values.max() > 1 and (are_distinct or ID_NAME.search(column.name)))
