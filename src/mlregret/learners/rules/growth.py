"""Growing one rule, on columns that are sorted once and keep their zeros implicit.

No library that we may use has these rules. They take an eighth of gradient boosting's time.

Throughout, `g` is each row's gradient and `h` its second derivative, and a name that ends in `_g`
or `_h` is their sum over some rows. With `newton`, a condition's score takes `h` into account.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatVector, IntVector, Matrix

#: Added to the summed Hessian, so that a rule covering few rows gets little weight.
DAMPING = 5.0
_MIN_GAIN = 1e-8  # by which a further condition must raise a rule's score
_ONE = np.uint64(1)  # a plain 1 would turn an unsigned position into a float
_ENTRIES_A_CALL = 2**26  # that one compiled call scans; Ctrl-C waits for it to return
#: (feature, at_least, threshold)
Condition = tuple[int, bool, float]


class SortedColumns(NamedTuple):
    """Each column's non-zero values in ascending order, missing ones last.

    One entry in every column, at the extra row n, stands for all the zeros. Constant columns are
    left out.
    """

    features: IntVector  #: each column's position in X
    starts: IntVector  #: where each column begins in `rows` and `values`, and where the last ends
    rows: IntVector  #: of the entries, one column after another
    values: FloatVector  #: of the same entries


def sort_columns(X: Matrix) -> SortedColumns:
    """Sort each column of X that is not constant, for `grow_rule` to scan."""
    entries = sparse.csc_array(X, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    varies = entries.max(axis=0).toarray() != entries.min(axis=0).toarray()
    features = np.flatnonzero(varies)
    entries = entries[:, features]
    # The entry that stands for the zeros is added at the end of each column.
    ends = entries.indptr[1:]
    rows = np.insert(entries.indices, ends, X.shape[0]).astype(np.uint32)
    values = np.insert(entries.data, ends, 0)
    starts = entries.indptr + np.arange(len(features) + 1)
    for column in map(slice, starts[:-1], starts[1:]):
        order = np.argsort(values[column], kind="stable")
        rows[column] = rows[column][order]
        values[column] = values[column][order]
    return SortedColumns(
        features=np.ascontiguousarray(features),
        starts=starts.astype(np.uint64),
        rows=rows,
        values=values,
    )


def grow_rule(
    columns: SortedColumns, sample: BoolVector, g: FloatVector, h: FloatVector, newton: bool
) -> tuple[list[Condition], BoolVector]:
    """Add the best condition on the rows of `sample` until none gains.

    Returns the conditions, and which of all rows they cover.
    """
    conditions: list[Condition] = []
    covered = np.ones(len(g), dtype=bool)
    score = 0.0
    finished = False
    while not finished:
        more, score, finished = _extend(
            columns, sample, covered, g, h, newton=newton, score=score, entries=_ENTRIES_A_CALL
        )
        conditions += more
    return conditions, covered


@njit(cache=True, nogil=True)
def _extend(
    columns: SortedColumns,
    sample: BoolVector,  # the rows that the rule is grown on
    covered: BoolVector,  # the rows that meet its conditions so far
    g: FloatVector,
    h: FloatVector,
    newton: bool,
    score: float,  # of the rule so far
    entries: int,
) -> tuple[list[Condition], float, bool]:
    """Add conditions and narrow `covered`. Pause after so many `entries`, to let Ctrl-C in.

    Return the new conditions, the rule's score, and whether the rule is finished.
    """
    n = len(g)
    # The extra row n stands for a column's zeros, and is always active.
    g = np.append(g, 0.0)
    h = np.append(h, 0.0)
    active = np.append(sample & covered, values=True)
    remaining = columns
    space = _like(columns)
    conditions: list[Condition] = []
    while entries > 0:
        remaining = _thin_out(remaining, active, space)
        entries -= np.int64(remaining.starts[-1]).item()
        score, feature, at_least, threshold = _best_condition(
            remaining, active, g, h, newton, score + _MIN_GAIN
        )
        if feature < 0:
            return conditions, score, True
        conditions.append((feature, at_least, threshold))
        holds = _holds(columns, n, feature, at_least, threshold)
        for row in range(n):
            covered[row] &= holds[row]
            active[row] &= holds[row]
    return conditions, score, False


@njit(cache=True)
def _like(columns: SortedColumns) -> SortedColumns:
    """Return space for as many entries as these columns have."""
    features, starts, rows, values = columns
    return SortedColumns(features.copy(), starts.copy(), np.empty_like(rows), np.empty_like(values))


@njit(cache=True)
def _thin_out(columns: SortedColumns, active: BoolVector, space: SortedColumns) -> SortedColumns:
    """Copy the active rows' entries into `space`, and drop the columns left with only zeros."""
    features, starts, rows, values = columns
    kept_features, kept_starts, kept_rows, kept_values = space
    # Unsigned positions spare numba's test for negative indices.
    count = 0
    kept = np.uint64(0)
    start = starts[0]
    for column in range(len(features)):
        first = kept
        end = starts[column + 1]
        for entry in range(start, end):
            # No branch: half of the rows go at random, which no processor can predict.
            row = rows[entry]
            kept_rows[kept] = row
            kept_values[kept] = values[entry]
            kept += np.uint64(active[row])
        start = end
        if kept - first > 1:
            kept_features[count] = features[column]
            kept_starts[count + 1] = kept
            count += 1
        else:
            kept = first
    return SortedColumns(kept_features[:count], kept_starts[: count + 1], kept_rows, kept_values)


@njit(cache=True)
def _best_condition(
    columns: SortedColumns,
    active: BoolVector,
    g: FloatVector,
    h: FloatVector,
    newton: bool,
    best: float,
) -> tuple[float, int, bool, float]:
    """Return (score, feature, at_least, threshold), with feature -1 if nothing beats `best`."""
    features, starts, rows, values = columns
    zeros = len(g) - 1  # the row that stands for a column's zeros
    active_rows = 0
    total_g = 0.0
    total_h = 0.0
    for row in range(zeros):
        active_rows += active[row]
        total_g += g[row] * active[row]
        total_h += h[row] * active[row]

    feature = -1
    at_least = False
    threshold = 0.0
    for column in range(len(features)):
        start = starts[column]
        end = starts[column + 1]

        # The zeros have whatever the column's other entries leave of the totals.
        has_zeros = active_rows >= end - start
        g[zeros] = 0.0
        h[zeros] = 0.0
        if has_zeros:
            zero_g = total_g
            zero_h = total_h
            for entry in range(start, end):
                zero_g -= g[rows[entry]]
                zero_h -= h[rows[entry]]
            g[zeros] = zero_g
            h[zeros] = zero_h

        # Missing values come last, and meet no condition.
        known_g = total_g
        known_h = total_h
        while np.isnan(values[end - _ONE]):
            end -= _ONE
            known_g -= g[rows[end]]
            known_h -= h[rows[end]]

        # Between each two different values, try the rows below and the rows above.
        below_g = 0.0
        below_h = 0.0
        previous = np.inf
        for entry in range(start, end):
            row = rows[entry]
            value = values[entry]
            if row == zeros and not has_zeros:
                continue
            if _beats(below_g, below_h, newton, best) and value > previous:
                best = _score(below_g, below_h, newton)
                feature = features[column]
                at_least = False
                threshold = _between(value, previous)
            above_g = known_g - below_g
            above_h = known_h - below_h
            if _beats(above_g, above_h, newton, best) and value > previous:
                best = _score(above_g, above_h, newton)
                feature = features[column]
                at_least = True
                threshold = _between(previous, value)
            below_g += g[row]
            below_h += h[row]
            previous = value
    return best, feature, at_least, threshold


@njit(cache=True, inline="always")
def _score(sum_g: float, sum_h: float, newton: bool) -> float:
    """Return the worth of a rule whose rows have these sums. It has the sign of `sum_g`."""
    return sum_g * abs(sum_g) / (DAMPING + sum_h) if newton else sum_g


@njit(cache=True, inline="always")
def _beats(sum_g: float, sum_h: float, newton: bool, best: float) -> bool:
    """Compare a score with `best` without dividing. The margin keeps rounding out of ties."""
    best *= 1 + 1e-12
    return sum_g * abs(sum_g) > best * (DAMPING + sum_h) if newton else best < sum_g


@njit(cache=True, inline="always")
def _between(excluded: float, included: float) -> float:
    """Return the midpoint of two values, or `included` if no number lies between them."""
    middle = excluded / 2 + included / 2
    return included if middle == excluded else middle


@njit(cache=True)
def _holds(
    columns: SortedColumns, n: int, feature: int, at_least: bool, threshold: float
) -> BoolVector:
    """Tell which of the n rows, and the extra one for the zeros, meet a condition."""
    holds_for_zero = threshold <= 0 if at_least else threshold >= 0
    holds = np.full(n + 1, holds_for_zero)
    column = np.searchsorted(columns.features, feature)
    for entry in range(columns.starts[column], columns.starts[column + 1]):
        value = columns.values[entry]
        holds[columns.rows[entry]] = value >= threshold if at_least else value <= threshold
    return holds
