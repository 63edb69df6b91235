"""Linear SVMs for all labels at once, by dual coordinate descent (Hsieh et al., ICML 2008).

This replaces liblinear for speed: docs/explanation/performance.md times `br_linear` beside it.
"""

import numpy as np
from numba import njit

from mlregret.core.arrays import FloatMatrix, FloatVector, IntMatrix, IntVector, LabelMatrix, Matrix
from mlregret.core.messages import progress
from mlregret.learners.joint.products import WORK_PER_CALL, add_row, as_csr, product, squares_of

LANES = 8  # single precision numbers in a 256-bit register


def solve_linear(
    X: Matrix,
    Y: LabelMatrix,
    C: float = 1.0,
    *,
    sample_weight: FloatVector | None = None,
    variances: FloatMatrix | None = None,
    tolerance: float = 0.05,
    max_passes: int = 100,
    seed: int = 0,
    report: bool = True,
) -> tuple[FloatMatrix, FloatVector]:
    """Fit weights (features by labels) and biases under the squared hinge loss.

    The bias is penalised like a weight, as with liblinear's `-B 1`. Passes end when the root mean
    square of the projected gradient, over the dual variables that move, is below `tolerance`.
    `variances`, features by labels, divide each weight's penalty.
    """
    X = as_csr(X)
    labels = Y.shape[1]
    costs = C * (np.ones(len(Y)) if sample_weight is None else sample_weight)
    padding = -labels % LANES  # labels that fill up the last register
    width = labels + padding
    # A padding label or an unknown one has sign 0, and never moves.
    signs = np.zeros((len(Y), width), np.int8)
    signs[:, :labels] = (Y == 1).astype(np.int8) - (Y == 0)
    weights = np.zeros((X.shape[1] + 1, width), np.float32)  # the last row is the biases
    duals = np.zeros(signs.shape, np.float32)
    lengths = None
    if variances is not None:
        variances = np.ascontiguousarray(variances, np.float32)
        variances = np.pad(variances, [(0, 0), (0, padding)])
        lengths = product(squares_of(X), variances)

    random = np.random.default_rng(seed)
    rows = np.flatnonzero(costs)
    calls = 1 + (X.nnz + len(Y)) * width // WORK_PER_CALL
    for done in range(max_passes):
        results = [
            _visit(
                X.data,
                X.indices,
                X.indptr,
                order=order,
                signs=signs,
                costs=costs,
                variances=variances,
                lengths=lengths,
                duals=duals,
                weights=weights,
            )
            for order in np.array_split(random.permutation(rows), calls)
        ]
        violation, moved = np.sum(results, axis=0)
        if violation <= tolerance**2 * moved:
            break
        if report:
            progress("fitting linear SVMs", done + 1, max_passes)
    return np.ascontiguousarray(weights[:-1, :labels]), weights[-1, :labels].copy()


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _visit(
    data: FloatVector,
    indices: IntVector,
    indptr: IntVector,
    order: IntVector,  # the rows to visit
    signs: IntMatrix,  # rows by labels: 1, -1, or 0 to skip
    costs: FloatVector,  # each row's C
    variances: FloatMatrix | None,  # features by labels
    lengths: FloatMatrix | None,  # rows by labels: squared lengths under those variances
    duals: FloatMatrix,  # rows by labels
    weights: FloatMatrix,  # features and the bias, by labels
) -> tuple[float, int]:
    """Take each row's exact step for every label. Return the squared gradients' sum and count."""
    zero = np.float32(0)
    labels = weights.shape[1]
    bias = len(weights) - 1
    steps = np.empty(labels, np.float32)
    violation = 0.0
    moved = 0
    for row in order:
        start = indptr[row]
        stop = indptr[row + 1]
        ridge = np.float32(0.5 / costs[row])
        length = zero
        for at in range(np.uint32(start), np.uint32(stop)):
            length += data[at] * data[at]

        # `steps` first holds the row's outputs, and each is then replaced by its step.
        for j in range(labels):
            steps[j] = weights[bias, j]
        add_row(data, indices, start, stop, weights, steps)
        squares = zero
        count = np.int32(0)
        for j in range(labels):
            sign = np.float32(signs[row, j])
            dual = duals[row, j]
            curvature = ridge + np.float32(1) + (length if lengths is None else lengths[row, j])
            slope = sign * (sign - steps[j]) - ridge * dual
            step = max(slope / curvature, -dual)  # no dual may fall below 0
            duals[row, j] = dual + step
            steps[j] = sign * step
            squares += (step * curvature) ** 2
            count += np.int32(step != zero)
        if count == 0:
            continue
        violation += float(squares)
        moved += int(count)

        for j in range(labels):
            weights[bias, j] += steps[j]
        for at in range(start, stop):
            value = data[at]
            feature = np.uint32(indices[at])
            for j in range(labels):
                scale = value if variances is None else value * variances[feature, j]
                weights[feature, j] += scale * steps[j]
    return violation, moved
