"""Growing one rule, on columns that are sorted once and keep their zeros implicit."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

#: Added to the summed Hessian, so that a rule covering few rows gets little weight.
DAMPING = 5.0
_MIN_GAIN = 1e-8


class SortedColumns(NamedTuple):
    """Each column's non-zero values in ascending order, missing ones last.

    One entry in every column, at the extra row n, stands for all the zeros.
    """

    starts: np.ndarray
    rows: np.ndarray
    values: np.ndarray


def sort_columns(X: Any) -> SortedColumns:
    entries = sparse.csc_array(X, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    rows = np.insert(entries.indices, entries.indptr[1:], X.shape[0]).astype(np.uint32)
    values = np.insert(entries.data, entries.indptr[1:], 0)
    starts = entries.indptr + np.arange(X.shape[1] + 1)
    for column in map(slice, starts[:-1], starts[1:]):
        order = np.argsort(values[column], kind="stable")
        rows[column], values[column] = rows[column][order], values[column][order]
    return SortedColumns(starts, rows, values)


@njit(cache=True)
def grow_rule(
    columns: SortedColumns, sample: np.ndarray, g: np.ndarray, h: np.ndarray, newton: bool
) -> tuple[list[tuple[int, bool, float]], np.ndarray]:
    """Add the best condition on the rows of `sample` until none gains.

    Returns the conditions as (feature, at_least, threshold), and which of all rows they cover.
    """
    n = len(g)
    # The entries of rows still in play, as positions in `columns`; they thin out as it grows.
    entries = np.arange(len(columns.rows), dtype=np.uint32)
    ends = columns.starts[1:].copy()
    g, h = np.append(g, 0.0), np.append(h, 0.0)
    active, covered = np.append(sample, True), np.ones(n, dtype=np.bool_)
    conditions = []
    score = 0.0
    while True:
        count, G, H = 0, 0.0, 0.0
        for row in range(n):
            if active[row]:
                count, G, H = count + 1, G + g[row], H + h[row]
        best, condition = score + _MIN_GAIN, (-1, False, 0.0)
        for feature in range(len(ends)):
            start = columns.starts[feature]
            ends[feature] = start + _thin_out(entries[start : ends[feature]], columns.rows, active)
            column = entries[start : ends[feature]]
            if len(column) > 1:
                found, at_least, cut = _best_cut(columns, column, g, h, count, G, H, newton, best)
                if found > best:
                    best, condition = found, (feature, at_least, cut)
        if condition[0] < 0:
            return conditions, covered
        conditions.append(condition)
        score = best
        holds = _holds(columns, n, *condition)
        for row in range(n):
            covered[row] &= holds[row]
            active[row] &= holds[row]


@njit(cache=True)
def _thin_out(entries: np.ndarray, rows: np.ndarray, active: np.ndarray) -> int:
    kept = np.uint64(0)
    for entry in entries:
        # No branch: half of the rows go at random, which no processor can predict.
        entries[kept] = entry
        kept += np.uint64(active[rows[entry]])
    return int(np.int64(kept))


@njit(cache=True)
def _best_cut(
    columns: SortedColumns,
    entries: np.ndarray,
    g: np.ndarray,
    h: np.ndarray,
    count: int,
    G: float,
    H: float,
    newton: bool,
    best: float,
) -> tuple[float, bool, float]:
    """The best (score, at_least, threshold) on one column, if it beats `best`."""
    rows, values, zeros = columns.rows, columns.values, len(g) - 1
    has_zeros = count > len(entries) - 1
    g[zeros] = h[zeros] = 0.0
    if has_zeros:
        zero_g, zero_h = G, H
        for entry in entries:
            zero_g, zero_h = zero_g - g[rows[entry]], zero_h - h[rows[entry]]
        g[zeros], h[zeros] = zero_g, zero_h
    end = len(entries)
    while np.isnan(values[entries[end - 1]]):
        end -= 1
        G, H = G - g[rows[entries[end]]], H - h[rows[entries[end]]]

    at_least, threshold = False, 0.0
    below_g = below_h = 0.0
    previous = np.inf
    for entry in entries[:end]:
        row, value = rows[entry], values[entry]
        if row == zeros and not has_zeros:
            continue
        if value > previous:
            if _beats(below_g, below_h, newton, best):
                best = _score(below_g, below_h, newton)
                at_least, threshold = False, _between(value, previous)
            if _beats(G - below_g, H - below_h, newton, best):
                best = _score(G - below_g, H - below_h, newton)
                at_least, threshold = True, _between(previous, value)
        below_g, below_h, previous = below_g + g[row], below_h + h[row], value
    return best, at_least, threshold


@njit(cache=True, inline="always")
def _score(G: float, H: float, newton: bool) -> float:
    return G * abs(G) / (DAMPING + H) if newton else G


@njit(cache=True, inline="always")
def _beats(G: float, H: float, newton: bool, best: float) -> bool:
    """Without a division, and with a margin so that rounding never settles a tie."""
    best *= 1 + 1e-12
    return G * abs(G) > best * (DAMPING + H) if newton else best < G


@njit(cache=True, inline="always")
def _between(excluded: float, included: float) -> float:
    middle = excluded / 2 + included / 2
    return included if middle == excluded else middle


@njit(cache=True)
def _holds(
    columns: SortedColumns, n: int, feature: int, at_least: bool, threshold: float
) -> np.ndarray:
    holds = np.full(n + 1, threshold <= 0 if at_least else threshold >= 0)
    for entry in range(columns.starts[feature], columns.starts[feature + 1]):
        value = columns.values[entry]
        holds[columns.rows[entry]] = value >= threshold if at_least else value <= threshold
    return holds
