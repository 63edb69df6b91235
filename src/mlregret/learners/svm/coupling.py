"""Coupling pairwise probabilities into class probabilities."""

import numpy as np
from numba import njit

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector
from mlregret.core.messages import progress
from mlregret.learners.svm.lanes import LANES, load, repeated, store

_TERMS_A_CALL = 2**31  # fractions that one compiled call sums; Ctrl-C waits for it to return
#: The tolerance, the most iterations, the least probability, and a factor on the probabilities.
Limits = tuple[float, int, float, float]


def weighted_wins(pairwise: FloatArray, counts: FloatVector) -> FloatMatrix:
    """Reduce `pairwise[row, i, j]` = P(i | i or j) to the rows by classes that `couple` needs."""
    return np.einsum("rij,ij->ri", pairwise, _pair_weights(counts))


def couple(wins: FloatMatrix, counts: FloatVector, limits: Limits) -> FloatMatrix:
    """Return Hastie and Tibshirani's class probabilities. No row depends on another."""
    classes = len(counts)
    each_pair_once = np.tril(_pair_weights(counts)).astype(np.float32)
    # Classes of weight 0 fill the last group of four.
    weights = np.pad(each_pair_once, (0, -classes % 4))
    probabilities = np.empty_like(wins)
    iterations = np.zeros(len(wins), np.int64)
    # Each lane works on one row at a time, and keeps its state from one compiled call to the next.
    lane_rows = np.full(LANES, -1)
    lane_wins = np.ones((classes, LANES))
    lane_probabilities = np.ones((classes, LANES))
    taken = 0
    while taken < len(wins) or lane_rows.max() >= 0:
        progress("Coupling probabilities", taken, len(wins))
        taken = _iterate(
            wins=wins,
            taken=taken,
            rows=lane_rows,
            won=lane_wins,
            p=lane_probabilities,
            weights=weights,
            limits=limits,
            steps=1 + _TERMS_A_CALL // (weights.size * LANES),
            iterations=iterations,
            probabilities=probabilities,
        )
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
    ones = np.ones((len(r), len(classes), 1))
    # Adding 1 changes nothing on the simplex, and makes the matrix invertible.
    p = np.linalg.solve(quadratic + 1, ones)[..., 0].clip(floor)
    return p / p.sum(axis=1, keepdims=True)


@njit(cache=True, error_model="numpy")
def _iterate(
    wins: FloatMatrix,  # rows by classes
    taken: int,  # the rows that have been given a lane so far
    rows: IntVector,  # one per lane
    won: FloatMatrix,  # classes by lanes: the wins of each lane's row
    p: FloatMatrix,  # classes by lanes: its probabilities so far
    weights: FloatMatrix,  # classes by classes, below the diagonal
    limits: Limits,
    steps: int,  # the most iterations in this call
    iterations: IntVector,  # one per row
    probabilities: FloatMatrix,  # rows by classes, filled in as rows converge
) -> int:
    """Iterate on a row in each lane, and return how many rows have been taken up.

    `rows` has each lane's row, or -1. A row that converges leaves its lane to the next.
    """
    tolerance, max_iterations, floor, scale = limits
    classes, lanes = p.shape
    scaled_p = np.full((len(weights), lanes), scale, np.float32)
    sums = np.empty_like(scaled_p)
    moved = np.empty(lanes)
    total = np.empty(lanes)
    for _ in range(steps):
        # Give each free lane the next row.
        for lane in range(lanes):
            if rows[lane] < 0 and taken < len(wins):
                for i in range(classes):
                    won[i, lane] = wins[taken, i]
                    p[i, lane] = 1 / classes
                rows[lane] = taken
                taken += 1
        if rows.max() < 0:
            break

        # Update every lane's probabilities, and make them add up to 1 again.
        for i in range(classes):
            for lane in range(lanes):
                scaled_p[i, lane] = scale * p[i, lane]
        _sum_over_opponents(weights, scaled_p, sums)
        moved[:] = 0
        total[:] = 0
        for i in range(classes):
            for lane in range(lanes):
                updated = max(won[i, lane] / (scale * sums[i, lane]), floor)
                moved[lane] = max(moved[lane], abs(updated - p[i, lane]))
                p[i, lane] = updated
                total[lane] += updated
        for i in range(classes):
            for lane in range(lanes):
                p[i, lane] /= total[lane]

        # Free the lanes whose rows are done.
        for lane, row in enumerate(rows):
            if row >= 0:
                iterations[row] += 1
                if moved[lane] <= tolerance or iterations[row] == max_iterations:
                    for i in range(classes):
                        probabilities[row, i] = p[i, lane]
                    rows[lane] = -1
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
        sum0 = sum1 = sum2 = sum3 = zero
        for i in range(j + 1, len(p)):
            own = load(p, i)
            # The denominators of class i against classes j to j + 3.
            a = own + p0
            b = own + p1
            c = own + p2
            d = own + p3
            over_abcd = one / ((a * b) * (c * d))
            over_ab = over_abcd * (c * d)
            over_cd = over_abcd * (a * b)
            term0 = over_ab * (b * repeated(weights[i, j]))
            term1 = over_ab * (a * repeated(weights[i, j + 1]))
            term2 = over_cd * (d * repeated(weights[i, j + 2]))
            term3 = over_cd * (c * repeated(weights[i, j + 3]))
            # A pair's term counts for both of its classes.
            sum0 = sum0 + term0
            sum1 = sum1 + term1
            sum2 = sum2 + term2
            sum3 = sum3 + term3
            store(sums, i, load(sums, i) + ((term0 + term1) + (term2 + term3)))
        store(sums, j, load(sums, j) + sum0)
        store(sums, j + 1, load(sums, j + 1) + sum1)
        store(sums, j + 2, load(sums, j + 2) + sum2)
        store(sums, j + 3, load(sums, j + 3) + sum3)
