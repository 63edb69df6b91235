"""Linear SVMs for all labels at once, by dual coordinate descent (Hsieh et al., ICML 2008)."""

from typing import Any

import numpy as np
from numba import njit

from mlregret.core.messages import progress
from mlregret.learners.joint.products import add_row, rows_of

_LANES = 8  # single precision numbers in a 256-bit register
_WORK_PER_CALL = 10**9  # Ctrl-C waits for a compiled call to return


def solve_linear(
    X: Any,
    Y: np.ndarray,
    C: float = 1.0,
    *,
    sample_weight: np.ndarray | None = None,
    tolerance: float = 0.05,
    max_passes: int = 100,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (features by labels) and biases under the squared hinge loss.

    The bias is penalised like a weight, as with liblinear's `-B 1`. Passes end when the root mean
    square of the projected gradient, over the dual variables that move, is below `tolerance`.
    """
    X, labels = rows_of(X), Y.shape[1]
    costs = C * (np.ones(len(Y)) if sample_weight is None else sample_weight)
    # A padding label has sign 0, and never moves.
    signs = np.zeros((len(Y), labels + -labels % _LANES), np.int8)
    signs[:, :labels] = 2 * np.asarray(Y, np.int8) - 1
    weights = np.zeros((X.shape[1] + 1, signs.shape[1]), np.float32)
    duals = np.zeros(signs.shape, np.float32)
    random, rows = np.random.default_rng(seed), np.flatnonzero(costs)
    calls = 1 + (X.nnz + len(Y)) * signs.shape[1] // _WORK_PER_CALL
    for done in range(max_passes):
        violation, moved = np.sum(
            [
                _visit(X.data, X.indices, X.indptr, signs, costs, order, duals, weights)
                for order in np.array_split(random.permutation(rows), calls)
            ],
            axis=0,
        )
        if violation <= tolerance**2 * moved:
            break
        if calls > 1:
            progress("fitting linear SVMs", done + 1, max_passes)
    return np.ascontiguousarray(weights[:-1, :labels]), weights[-1, :labels].copy()


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _visit(
    data: Any, indices: Any, indptr: Any, signs: Any, costs: Any, order: Any, duals: Any, W: Any
) -> tuple[float, int]:
    """Each row's exact step for every label. Returns the squared gradients' sum and count."""
    zero, labels, bias = np.float32(0), W.shape[1], len(W) - 1
    steps = np.empty(labels, np.float32)
    violation, moved = 0.0, 0
    for row in order:
        start, stop = indptr[row], indptr[row + 1]
        ridge = np.float32(0.5 / costs[row])
        curvature = ridge + np.float32(1)
        for k in range(np.uint32(start), np.uint32(stop)):
            curvature += data[k] * data[k]
        for j in range(labels):
            steps[j] = W[bias, j]
        add_row(data, indices, start, stop, W, steps)
        squares, count = zero, np.int32(0)
        for j in range(labels):
            sign, dual = np.float32(signs[row, j]), duals[row, j]
            step = max((sign * (sign - steps[j]) - ridge * dual) / curvature, -dual)
            duals[row, j] = dual + step
            steps[j] = sign * step
            squares += step * step
            count += np.int32(step != zero)
        if count == 0:
            continue
        violation += squares * curvature * curvature
        moved += count
        for j in range(labels):
            W[bias, j] += steps[j]
        for k in range(start, stop):
            value, feature = data[k], np.uint32(indices[k])
            for j in range(labels):
                W[feature, j] += value * steps[j]
    return violation, moved
