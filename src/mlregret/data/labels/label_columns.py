"""From a column for each label to a 0/1 matrix, in which an unknown label is NaN."""

import re
from collections.abc import Sequence

import numpy as np

from mlregret.core.arrays import LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.sparsity import dense
from mlregret.data.columns.cells import loosely, truth_value
from mlregret.data.table import Table

#: Stands for the cell of a dict that lacks the key. It is unknown, whatever a blank means.
NOT_GIVEN = "<not given>"
_TICKS = {"x", "×", "✓", "✔", "✅"}
#: In lower case, what R, pandas and databases write for an empty cell.
_WRITTEN_BLANKS = {"", "na", "<na>", "nan", "null"}
#: A number between 0 and 1, a percentage or a fraction: 0.667, 1e-05, 67% or 2/3.
_SHARE = re.compile(r"0?[.,]0*[1-9]\d*|\d(\.\d+)?[eE]-\d+|\d+([.,]\d+)? ?%|\d+/\d+")
#: 1.000e+00, as `numpy.savetxt` writes it.
_WITH_EXPONENT = re.compile(r"[+-]?\d(\.\d*)?[eE][+-]?\d{1,2}")
SHARE_REMEDY = "it looks like a share of votes or a probability; round such values to 0 or 1"
BLANK_REMEDY = (
    "if a blank means no, give `blank='no'`; if it means not known, give `blank='unknown'`"
)


def marked(texts: Sequence[str], unknown: Sequence[str]) -> set[str]:
    """Return the texts that are among the marks for an unknown label. -1.0 counts as -1."""
    marks = {loosely(_plain(mark)) for mark in unknown}
    return {text for text in texts if text and loosely(_plain(text)) in marks} if marks else set()


def _plain(text: str) -> str:
    """Write a number without a typographic minus or an exponent."""
    text = text.replace("−", "-")
    return repr(float(text)) if _WITH_EXPONENT.fullmatch(text) else text


def is_share(text: str) -> bool:
    """Tell whether a text gives a label a degree between no and yes."""
    return bool(_SHARE.fullmatch(text))


def label_values(
    texts: Sequence[str], blank: str | None, unknown: Sequence[str] = ()
) -> list[float | None]:
    """Read the texts of a label's column as 0, 1, -1 or NaN. One that means none is None."""
    meanings = dict.fromkeys(_WRITTEN_BLANKS, 0 if blank == "no" else np.nan) if blank else {}
    meanings |= {text.lower(): np.nan for text in marked(texts, unknown)}
    filled = {text.lower() for text in texts if text} - meanings.keys()
    if len(filled) == 1 and filled <= _TICKS:  # beside another mark, x may mean no
        meanings[filled.pop()] = 1
    return [meanings.get(text.lower(), truth_value(_plain(text))) for text in texts]


def label_matrix(
    table: Table, positions: list[int], blank: str | None = None, unknown: Sequence[str] = ()
) -> LabelMatrix:
    """Return the labels as truth values or, if some are unknown, as floats."""
    Y = np.empty((len(table.lines), len(positions)), dtype=np.float32, order="F")
    by_column = table.values if isinstance(table.values, np.ndarray) else table.values.tocsc()
    for label, position in enumerate(positions):
        values = dense(by_column[:, position : position + 1]).ravel()
        is_bad = (values != 0) & (abs(values) != 1)
        if table.columns[position].texts is not None or blank or unknown:
            texts, codes = table.cells(position)
            meanings = label_values(texts, blank, unknown)
            values = np.array(meanings, dtype=float)[codes]
            is_bad = np.array([meaning is None for meaning in meanings])[codes]
        if is_bad.any():
            raise _not_a_label(table, int(is_bad.argmax()), position)
        Y[:, label] = values
    if (Y < 0).any() and (Y == 0).any():
        row, label = np.argwhere(Y < 0)[0]
        problem = "the label is not binary: -1 beside 0 may mean 'no' or 'not scored'"
        remedy = "use 0/1 or -1/+1 throughout, or give `unknown=-1`"
        raise table.error(row, positions[label], f"{problem}; {remedy}")
    return Y.clip(0) if np.isnan(Y).any() else Y > 0


def _not_a_label(table: Table, row: int, position: int) -> InputError:
    text = table.row_texts(position)[row]
    if text.lower() in _WRITTEN_BLANKS:
        return table.error(row, position, f"the label is missing; {BLANK_REMEDY}")
    if is_share(text):
        return table.error(row, position, f"the label is not binary: {text[:40]!r}; {SHARE_REMEDY}")
    if text == "?":
        problem = "missing (?)"
    else:
        problem = f"not binary: {text[:40]!r} is not 0/1, true/false or yes/no"
    remedy = "if that means not known, name it under `unknown=`"
    return table.error(row, position, f"the label is {problem}; {remedy}")
