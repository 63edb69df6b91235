"""The binary SVM on many rows and many features, by dual coordinate descent.

A visit to a row costs its stored values (Hsieh and others, ICML 2008). The free intercept is the
multiplier of the constraint sum(sign * alpha) = 0, which an augmented Lagrangian enforces.
It replaces libsvm for speed (benchmarks/README.md).
"""

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.core.arrays import FloatVector, IntVector, Matrix
from mlregret.core.messages import progress

_GAP = 2e-5  # between the primal and dual objectives, relative, at which the solver stops
_MAX_CHECKS = 2000  # of that gap, after which it gives up


def coordinate_descent(
    X: Matrix, signs: FloatVector, costs: FloatVector
) -> tuple[FloatVector, float, bool]:
    """Return the weights, the intercept, and whether they converged. `costs` is each row's C."""
    X = sparse.csr_array(X)
    # Unsigned positions spare numba's test for negative indices.
    columns = X.indices.astype(np.uint32)
    starts = X.indptr.astype(np.uint64)
    lengths = X.multiply(X).sum(axis=1)
    stiffness = (lengths.mean() or 1.0) / 10  # of the penalty on breaking the constraint
    alpha = np.zeros(len(signs))
    weights = np.zeros(X.shape[1])
    intercept = 0.0
    rows = np.arange(len(signs))
    random = np.random.default_rng(0)
    for check in range(_MAX_CHECKS):
        # About three full sweeps' work lies between two checks, and less at first.
        sweeps = min(1 + 3 * len(signs) // (len(rows) + 1), 1 + 2 * check, 50)
        for _ in range(sweeps):
            random.shuffle(rows)
            intercept = _sweep(
                values=X.data,
                columns=columns,
                starts=starts,
                rows=rows,
                signs=signs,
                costs=costs,
                lengths=lengths,
                stiffness=stiffness,
                alpha=alpha,
                weights=weights,
                intercept=intercept,
            )
        surplus = signs * (X @ weights + intercept) - 1
        hinge = np.maximum(-surplus, 0)
        gaps = alpha * np.maximum(surplus, 0) + (costs - alpha) * hinge
        imbalance = abs(signs @ alpha)
        objective = weights @ weights / 2 + costs @ hinge
        distance = (gaps.sum() + imbalance) / objective
        if distance <= _GAP:
            break
        progress("Fitting an SVM", max(-np.log(distance), 0), -np.log(_GAP))
        # Until the next check, pass over the rows that rest at a bound and far from the margin.
        furthest_unsettled = abs(surplus[gaps > 0]).max(initial=1e-3)
        rows = np.flatnonzero(abs(surplus) <= furthest_unsettled)
    return weights, intercept, distance <= _GAP


@njit(cache=True, fastmath=True)
def _sweep(
    values: FloatVector,  # with `columns` and `starts`, X in compressed sparse rows
    columns: IntVector,
    starts: IntVector,
    rows: IntVector,  # those to visit, in order
    signs: FloatVector,
    costs: FloatVector,
    lengths: FloatVector,  # each row's squared length
    stiffness: float,
    alpha: FloatVector,  # one per row
    weights: FloatVector,  # one per feature
    intercept: float,
) -> float:
    """Update `alpha` and `weights` at each of `rows`, and return the next intercept."""
    imbalance = 0.0
    for row in range(len(alpha)):
        imbalance += signs[row] * alpha[row]
    for row in rows:
        output = intercept + stiffness * imbalance
        for at in range(starts[row], starts[row + 1]):
            output += values[at] * weights[columns[at]]
        best = alpha[row] + (1 - signs[row] * output) / (lengths[row] + stiffness)
        best = min(max(best, 0.0), costs[row])
        if best != alpha[row]:
            change = signs[row] * (best - alpha[row])
            alpha[row] = best
            imbalance += change
            for at in range(starts[row], starts[row + 1]):
                weights[columns[at]] += change * values[at]
    return intercept + stiffness * imbalance
