"""Hastie and Tibshirani's coupling of pairwise probabilities."""

import numpy as np
from numba import njit

TOLERANCE = 1e-3
_MAX_ITERATIONS = 100_000
# Keeps 0/0 out of the sums where a sigmoid has saturated.
_FLOOR = 1e-300


def couple(pairwise: np.ndarray, counts: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """Class probabilities from `pairwise[row, i, j]` = P(i | i or j).

    A pair weighs as much as its two classes have training rows.
    """
    weights = (counts[:, None] + counts) * (1 - np.eye(len(counts)))
    return _iterate(np.einsum("rij,ij->ri", pairwise, weights), weights, tolerance)


@njit(cache=True, error_model="numpy")
def _iterate(wins: np.ndarray, weights: np.ndarray, tolerance: float) -> np.ndarray:
    rows, classes = wins.shape
    probabilities = np.full((rows, classes), 1 / classes)
    expected = np.empty(classes)
    for row in range(rows):
        p = probabilities[row]
        for _ in range(_MAX_ITERATIONS):
            expected[:] = 0
            # With i innermost no sum is reordered, so this vectorises without fastmath.
            for j in range(classes):
                p_j = p[j]
                for i in range(classes):
                    expected[i] += weights[j, i] / (p[i] + p_j)
            moved = total = 0.0
            for i in range(classes):
                updated = max(wins[row, i] / expected[i], _FLOOR)
                moved = max(moved, abs(updated - p[i]))
                p[i] = updated
                total += updated
            for i in range(classes):
                p[i] /= total
            if moved <= tolerance:
                break
    return probabilities
