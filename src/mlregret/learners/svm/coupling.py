"""Coupling pairwise probabilities into class probabilities."""

import numpy as np
from numba import njit

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector
from mlregret.core.messages import progress
from mlregret.learners.svm.lanes import LANES, load, repeated, store

_TERMS_A_CALL = 2**31
#: The tolerance, the most iterations, the least probability, and a factor on the probabilities.
Limits = tuple[float, int, float, float]


def weighted_wins(pairwise: FloatArray, counts: FloatVector) -> FloatMatrix:
    """Reduce `pairwise[row, i, j]` = P(i | i or j) to the rows by classes that `couple` needs."""
    return np.einsum("rij,ij->ri", pairwise, _pair_weights(counts))


def couple(wins: FloatMatrix, counts: FloatVector, limits: Limits) -> FloatMatrix:
    """Return Hastie and Tibshirani's class probabilities. No row depends on another."""
    # Each pair once. Classes of weight 0 fill the last group of four.
    weights = np.pad(np.tril(_pair_weights(counts)).astype(np.float32), (0, -len(counts) % 4))
    probabilities = np.empty_like(wins)
    iterations = np.zeros(len(wins), np.int64)
    won, p = np.ones((2, len(counts), LANES))
    rows = np.full(LANES, -1)
    taken = 0
    steps = 1 + _TERMS_A_CALL // (weights.size * LANES)
    while taken < len(wins) or rows.max() >= 0:
        progress("Coupling probabilities", taken, len(wins))
        lanes = rows, won, p
        taken = _iterate(wins, taken, *lanes, weights, limits, steps, iterations, probabilities)
    return probabilities


def _pair_weights(counts: FloatVector) -> FloatMatrix:
    """Weigh each pair of classes by the number of their training rows."""
    return (counts[:, None] + counts) * (1 - np.eye(len(counts)))


def couple_least_squares(pairwise: FloatArray, pair_floor: float, floor: float) -> FloatMatrix:
    """Return class probabilities by Wu, Lin and Weng's second method (JMLR 2004)."""
    classes = np.arange(pairwise.shape[1])
    r = pairwise.clip(pair_floor, 1 - pair_floor) * (1 - np.eye(len(classes)))
    quadratic = -r * r.transpose(0, 2, 1)
    quadratic[:, classes, classes] = (r**2).sum(axis=1)
    # Adding 1 changes nothing on the simplex, and makes the matrix invertible.
    p = np.linalg.solve(quadratic + 1, np.ones((*r.shape[:2], 1)))[..., 0].clip(floor)
    return p / p.sum(axis=1, keepdims=True)


@njit(cache=True, error_model="numpy")
def _iterate(
    wins: FloatMatrix,  # rows by classes
    taken: int,
    rows: IntVector,  # one per lane
    won: FloatMatrix,  # classes by lanes
    p: FloatMatrix,  # classes by lanes
    weights: FloatMatrix,  # classes by classes, below the diagonal
    limits: Limits,
    steps: int,
    iterations: IntVector,  # one per row
    probabilities: FloatMatrix,  # rows by classes
) -> int:
    """Iterate on a row in each lane, and return how many rows have been taken up.

    `rows` has each lane's row, or -1. A row that converges leaves its lane to the next.
    """
    tolerance, max_iterations, floor, scale = limits
    classes, width = p.shape
    single = np.full((len(weights), width), scale, np.float32)
    sums = np.empty_like(single)
    moved = np.empty(width)
    total = np.empty(width)
    for _ in range(steps):
        for r in range(width):
            if rows[r] < 0 and taken < len(wins):
                for i in range(classes):
                    won[i, r] = wins[taken, i]
                    p[i, r] = 1 / classes
                rows[r] = taken
                taken = taken + 1
        if rows.max() < 0:
            break
        for i in range(classes):
            for r in range(width):
                single[i, r] = scale * p[i, r]
        _sum_over_opponents(weights, single, sums)
        moved[:] = 0
        total[:] = 0
        for i in range(classes):
            for r in range(width):
                updated = max(won[i, r] / (scale * sums[i, r]), floor)
                moved[r] = max(moved[r], abs(updated - p[i, r]))
                p[i, r] = updated
                total[r] += updated
        for i in range(classes):
            for r in range(width):
                p[i, r] /= total[r]
        for r, row in enumerate(rows):
            if row >= 0:
                iterations[row] += 1
                if moved[r] <= tolerance or iterations[row] == max_iterations:
                    for i in range(classes):
                        probabilities[row, i] = p[i, r]
                    rows[r] = -1
    return taken


@njit(cache=True)
def _sum_over_opponents(weights: FloatMatrix, p: FloatMatrix, sums: FloatMatrix) -> None:
    """Set sums[i] to the sum over j of weights[i, j] / (p[i] + p[j]), in every lane.

    Only the weights below the diagonal are given. Divisions would be nearly all of coupling's
    cost, so four fractions share one. Single precision is ample for the tolerance.
    """
    zero = repeated(0)
    one = repeated(1)
    for i in range(len(p)):
        store(sums, i, zero)
    for j in range(0, len(p), 4):
        p0 = load(p, j)
        p1 = load(p, j + 1)
        p2 = load(p, j + 2)
        p3 = load(p, j + 3)
        s0 = s1 = s2 = s3 = zero
        for i in range(j + 1, len(p)):
            own = load(p, i)
            a = own + p0
            b = own + p1
            c = own + p2
            d = own + p3
            shared = one / ((a * b) * (c * d))
            over_ab = shared * (c * d)
            over_cd = shared * (a * b)
            t0 = over_ab * (b * repeated(weights[i, j]))
            t1 = over_ab * (a * repeated(weights[i, j + 1]))
            t2 = over_cd * (d * repeated(weights[i, j + 2]))
            t3 = over_cd * (c * repeated(weights[i, j + 3]))
            s0 = s0 + t0
            s1 = s1 + t1
            s2 = s2 + t2
            s3 = s3 + t3
            store(sums, i, load(sums, i) + ((t0 + t1) + (t2 + t3)))
        store(sums, j, load(sums, j) + s0)
        store(sums, j + 1, load(sums, j + 1) + s1)
        store(sums, j + 2, load(sums, j + 2) + s2)
        store(sums, j + 3, load(sums, j + 3) + s3)
