"""Growing one rule, on columns that are sorted once and keep their zeros implicit.

No library that we may use has these rules. They take an eighth of gradient boosting's time.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatVector, IntVector, Matrix

#: Added to the summed Hessian, so that a rule covering few rows gets little weight.
DAMPING = 5.0
_MIN_GAIN = 1e-8
_ONE = np.uint64(1)
_ENTRIES_A_CALL = 2**26
#: (feature, at_least, threshold)
Condition = tuple[int, bool, float]


class SortedColumns(NamedTuple):
    """Each column's non-zero values in ascending order, missing ones last.

    One entry in every column, at the extra row n, stands for all the zeros. Constant columns are
    left out.
    """

    features: IntVector  #: each column's position in X
    starts: IntVector  #: where each column begins in `rows` and `values`, and where the last ends
    rows: IntVector
    values: FloatVector


def sort_columns(X: Matrix) -> SortedColumns:
    entries = sparse.csc_array(X, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    features = (entries.max(axis=0).toarray() != entries.min(axis=0).toarray()).ravel().nonzero()[0]
    entries = entries[:, features]
    rows = np.insert(entries.indices, entries.indptr[1:], X.shape[0]).astype(np.uint32)
    values = np.insert(entries.data, entries.indptr[1:], 0)
    starts = entries.indptr + np.arange(len(features) + 1)
    for column in map(slice, starts[:-1], starts[1:]):
        order = np.argsort(values[column], kind="stable")
        rows[column] = rows[column][order]
        values[column] = values[column][order]
    return SortedColumns(np.ascontiguousarray(features), starts.astype(np.uint64), rows, values)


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
            columns, sample, covered, g, h, newton, score, _ENTRIES_A_CALL
        )
        conditions += more
    return conditions, covered


@njit(cache=True, nogil=True)
def _extend(
    columns: SortedColumns,
    sample: BoolVector,  # the rows that the rule is grown on
    covered: BoolVector,
    g: FloatVector,  # each row's gradient
    h: FloatVector,  # each row's second derivative
    newton: bool,
    score: float,
    entries: int,
) -> tuple[list[Condition], float, bool]:
    """Add conditions and narrow `covered`. Pause after so many `entries`, to let Ctrl-C in."""
    n = len(g)
    g = np.append(g, 0.0)
    h = np.append(h, 0.0)
    active = np.append(sample & covered, True)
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
    g: FloatVector,  # each row's gradient
    h: FloatVector,  # each row's second derivative
    newton: bool,
    best: float,
) -> tuple[float, int, bool, float]:
    """Return (score, feature, at_least, threshold), with feature -1 if nothing beats `best`."""
    features, starts, rows, values = columns
    zeros = len(g) - 1
    count = 0
    total_g = 0.0
    total_h = 0.0
    for row in range(zeros):
        count += active[row]
        total_g = total_g + g[row] * active[row]
        total_h = total_h + h[row] * active[row]

    feature = -1
    at_least = False
    threshold = 0.0
    for column in range(len(features)):
        start = starts[column]
        end = starts[column + 1]
        has_zeros = count >= end - start
        g[zeros] = h[zeros] = 0.0
        if has_zeros:
            zero_g = total_g
            zero_h = total_h
            for entry in range(start, end):
                zero_g = zero_g - g[rows[entry]]
                zero_h = zero_h - h[rows[entry]]
            g[zeros] = zero_g
            h[zeros] = zero_h
        G = total_g
        H = total_h
        while np.isnan(values[end - _ONE]):
            end -= _ONE
            G = G - g[rows[end]]
            H = H - h[rows[end]]

        below_g = below_h = 0.0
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
            if _beats(G - below_g, H - below_h, newton, best) and value > previous:
                best = _score(G - below_g, H - below_h, newton)
                feature = features[column]
                at_least = True
                threshold = _between(previous, value)
            below_g = below_g + g[row]
            below_h = below_h + h[row]
            previous = value
    return best, feature, at_least, threshold


@njit(cache=True, inline="always")
def _score(G: float, H: float, newton: bool) -> float:
    return G * abs(G) / (DAMPING + H) if newton else G


@njit(cache=True, inline="always")
def _beats(G: float, H: float, newton: bool, best: float) -> bool:
    """Compare a score with `best` without dividing. The margin keeps rounding out of ties."""
    best *= 1 + 1e-12
    return G * abs(G) > best * (DAMPING + H) if newton else best < G


@njit(cache=True, inline="always")
def _between(excluded: float, included: float) -> float:
    middle = excluded / 2 + included / 2
    return included if middle == excluded else middle


@njit(cache=True)
def _holds(
    columns: SortedColumns, n: int, feature: int, at_least: bool, threshold: float
) -> BoolVector:
    holds = np.full(n + 1, threshold <= 0 if at_least else threshold >= 0)
    column = np.searchsorted(columns.features, feature)
    for entry in range(columns.starts[column], columns.starts[column + 1]):
        value = columns.values[entry]
        holds[columns.rows[entry]] = value >= threshold if at_least else value <= threshold
    return holds
