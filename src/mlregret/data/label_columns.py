"""From a column for each label to a 0/1 matrix."""

from collections.abc import Sequence

import numpy as np

from mlregret.core.arrays import BoolMatrix
from mlregret.core.sparsity import dense
from mlregret.data.cells import truth_value
from mlregret.data.table import Table

#: Excel's TRUE and FALSE in German, French and Spanish.
_TICKS = {"x", "×", "✓", "✔", "✅"}
BLANK_REMEDY = "if a blank means no, give --blank no"


def label_values(texts: Sequence[str], blank: str | None) -> list[float | None]:
    """Read the texts of a label's column as 0, 1 or -1. One that means none of these is None."""
    meanings = {"": 0} if blank == "no" else {}
    filled = {text.lower() for text in texts if text}
    if len(filled) == 1 and filled <= _TICKS:  # beside another mark, x may mean no
        meanings[filled.pop()] = 1
    return [meanings.get(text.lower(), truth_value(text)) for text in texts]


def label_matrix(table: Table, positions: list[int], blank: str | None = None) -> BoolMatrix:
    Y = np.empty((len(table.lines), len(positions)), dtype=np.int8, order="F")
    by_column = table.values if isinstance(table.values, np.ndarray) else table.values.tocsc()
    for label, position in enumerate(positions):
        values = dense(by_column[:, position : position + 1]).ravel()
        if table.columns[position].texts is not None or blank:
            texts, codes = table.cells(position)
            values = np.array(label_values(texts, blank), dtype=float)[codes]
        for row in ((values != 0) & (abs(values) != 1)).nonzero()[0]:
            if not (text := table.row_texts(position)[row]):
                raise table.error(row, position, f"the label is missing; {BLANK_REMEDY}")
            if text == "?":
                raise table.error(row, position, "the label is missing")
            problem = f"the label is not binary: {text[:40]!r} is not 0/1, true/false or yes/no"
            raise table.error(row, position, problem)
        Y[:, label] = values
    if Y.min() < 0 and not Y.all():
        row, label = np.argwhere(Y < 0)[0]
        problem = "the label is not binary: -1 beside 0 may mean 'no' or 'not scored'"
        raise table.error(row, positions[label], f"{problem}; use 0/1 or -1/+1 throughout")
    return Y > 0
