"""Coupling pairwise probabilities into class probabilities."""

import numpy as np
from numba import njit

TOLERANCE = 1e-3
_MAX_ITERATIONS = 100_000
# Keeps 0/0 out of the sums where a sigmoid has saturated, and products within single precision.
_FLOOR = 1e-15


def couple(pairwise: np.ndarray, counts: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """Hastie and Tibshirani's class probabilities from `pairwise[row, i, j]` = P(i | i or j).

    A pair weighs as much as its two classes have training rows.
    """
    weights = (counts[:, None] + counts) * (1 - np.eye(len(counts)))
    wins = np.einsum("rij,ij->ri", pairwise, weights)
    # Classes of weight 0 fill both loops up to whole vector registers.
    padded = np.pad(weights.astype(np.float32), (0, -len(counts) % 8))
    return _iterate(wins, padded, tolerance)


def couple_least_squares(pairwise: np.ndarray) -> np.ndarray:
    """Wu, Lin and Weng's second method (JMLR 2004), which solves one linear system per row."""
    classes = np.arange(pairwise.shape[1])
    r = pairwise.clip(1e-7, 1 - 1e-7) * (1 - np.eye(len(classes)))
    quadratic = -r * r.transpose(0, 2, 1)
    quadratic[:, classes, classes] = (r**2).sum(axis=1)
    # Adding 1 changes nothing on the simplex, and makes the matrix invertible.
    p = np.linalg.solve(quadratic + 1, np.ones((*r.shape[:2], 1)))[..., 0].clip(_FLOOR)
    return p / p.sum(axis=1, keepdims=True)


@njit(cache=True, error_model="numpy")
def _iterate(wins: np.ndarray, weights: np.ndarray, tolerance: float) -> np.ndarray:
    rows, classes = wins.shape
    probabilities = np.full((rows, classes), 1 / classes)
    single, sums = np.ones(len(weights), np.float32), np.empty(len(weights), np.float32)
    for row in range(rows):
        p = probabilities[row]
        for _ in range(_MAX_ITERATIONS):
            for i in range(classes):
                single[i] = p[i]
            _sum_over_opponents(weights, single, sums)
            moved = total = 0.0
            for i in range(classes):
                updated = max(wins[row, i] / sums[i], _FLOOR)
                moved = max(moved, abs(updated - p[i]))
                p[i] = updated
                total += updated
            for i in range(classes):
                p[i] /= total
            if moved <= tolerance:
                break
    return probabilities


@njit(cache=True, error_model="numpy")
def _sum_over_opponents(weights: np.ndarray, p: np.ndarray, sums: np.ndarray) -> None:
    """sums[i] = the sum over j of weights[i, j] / (p[i] + p[j]).

    Divisions are nearly all of coupling's cost. Single precision, ample for the tolerance, makes
    them cheaper, and adding two fractions before dividing halves their number. With i innermost
    no sum is reordered, so the loop vectorises without fastmath.
    """
    sums[:] = 0
    for j in range(0, len(p), 2):
        p_j, p_k, weights_j, weights_k = p[j], p[j + 1], weights[j], weights[j + 1]
        for i in range(len(p)):
            with_j, with_k = p[i] + p_j, p[i] + p_k
            sums[i] += (weights_j[i] * with_k + weights_k[i] * with_j) / (with_j * with_k)
