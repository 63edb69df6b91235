"""Coupling pairwise probabilities into class probabilities."""

import numpy as np
from numba import njit

from mlregret.core.messages import progress

TOLERANCE = 1e-3
_LANES = 16
_BLOCK_ROWS = 272
_TERMS_A_CALL = 2**31
_MAX_ITERATIONS = 100_000
# Keeps 0/0 out of the sums where a sigmoid has saturated, and products within single precision.
_FLOOR = 1e-15


def weighted_wins(pairwise: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """All that `couple` needs of `pairwise[row, i, j]` = P(i | i or j), which is far larger."""
    return np.einsum("rij,ij->ri", pairwise, _pair_weights(counts))


def couple(wins: np.ndarray, counts: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """Hastie and Tibshirani's class probabilities. No row's result depends on the other rows."""
    classes = len(counts)
    # Opponents of weight 0 fill the last group of eight.
    weights = np.pad(_pair_weights(counts).astype(np.float32), (0, -classes % 8))
    probabilities = np.empty_like(wins)
    for start in range(0, len(wins), _BLOCK_ROWS):
        rows = np.arange(start, min(start + _BLOCK_ROWS, len(wins)))
        # A row is a column here, and the columns fill whole vector registers.
        won = np.ones((classes, len(rows) + -len(rows) % _LANES))
        won[:, : len(rows)] = wins[rows].T
        p, active = np.full_like(won, 1 / classes), len(rows)
        steps = 1 + _TERMS_A_CALL // (classes * won.size)
        for _ in range(0, _MAX_ITERATIONS, steps):
            progress("Coupling probabilities", start + len(rows) - active, len(wins))
            active = _iterate(won, p, rows, active, weights, tolerance, steps)
            if not active:
                break
        probabilities[rows] = p[:, : len(rows)].T
    return probabilities


def _pair_weights(counts: np.ndarray) -> np.ndarray:
    """A pair weighs as much as its two classes have training rows."""
    return (counts[:, None] + counts) * (1 - np.eye(len(counts)))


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
def _iterate(
    won: np.ndarray,
    p: np.ndarray,
    rows: np.ndarray,
    active: int,
    weights: np.ndarray,
    tolerance: float,
    steps: int,
) -> int:
    """Improves the first `active` columns of `p`, and returns how many have not converged.

    A column that converges goes behind them; `rows` keeps track.
    """
    classes, width = p.shape
    single, sums = np.ones((len(weights), width), np.float32), np.empty(p.shape, np.float32)
    moved, total = np.empty(width), np.empty(width)
    for _ in range(steps):
        for i in range(classes):
            for r in range(active):
                single[i, r] = p[i, r]
        _sum_over_opponents(weights, single, sums, active + -active % _LANES)
        moved[:], total[:] = 0, 0
        for i in range(classes):
            for r in range(active):
                updated = max(won[i, r] / sums[i, r], _FLOOR)
                moved[r] = max(moved[r], abs(updated - p[i, r]))
                p[i, r] = updated
                total[r] += updated
        for i in range(classes):
            for r in range(active):
                p[i, r] /= total[r]
        for r in range(active - 1, -1, -1):
            if moved[r] <= tolerance:
                active -= 1
                rows[r], rows[active] = rows[active], rows[r]
                for i in range(classes):
                    p[i, r], p[i, active], won[i, r] = p[i, active], p[i, r], won[i, active]
        if not active:
            break
    return active


@njit(cache=True, error_model="numpy")
def _sum_over_opponents(weights: np.ndarray, p: np.ndarray, sums: np.ndarray, width: int) -> None:
    """sums[i, r] = the sum over j of weights[i, j] / (p[i, r] + p[j, r]).

    Divisions are nearly all of coupling's cost. Single precision, ample for the tolerance, makes
    them cheaper. With r innermost no sum is reordered, so the loop vectorises without fastmath,
    and eight opponents a pass keep the divider busy.
    """
    for i in range(len(sums)):
        for r in range(width):
            sums[i, r] = 0
    for j in range(0, len(p), 8):
        p0, p1, p2, p3 = p[j], p[j + 1], p[j + 2], p[j + 3]
        p4, p5, p6, p7 = p[j + 4], p[j + 5], p[j + 6], p[j + 7]
        for i in range(len(sums)):
            w0, w1, w2, w3 = weights[i, j], weights[i, j + 1], weights[i, j + 2], weights[i, j + 3]
            w4, w5 = weights[i, j + 4], weights[i, j + 5]
            w6, w7 = weights[i, j + 6], weights[i, j + 7]
            for r in range(width):
                own = p[i, r]
                sums[i, r] = (
                    sums[i, r]
                    + _add_fractions(w0, own + p0[r], w1, own + p1[r])
                    + _add_fractions(w2, own + p2[r], w3, own + p3[r])
                    + _add_fractions(w4, own + p4[r], w5, own + p5[r])
                    + _add_fractions(w6, own + p6[r], w7, own + p7[r])
                )


@njit(inline="always", error_model="numpy")
def _add_fractions(a: float, b: float, c: float, d: float) -> float:
    """a / b + c / d, with one division."""
    return (a * d + c * b) / (b * d)
