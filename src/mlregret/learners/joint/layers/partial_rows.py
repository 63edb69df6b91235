"""What the set layer needs where some training labels are unknown, and so NaN."""

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolMatrix, FloatMatrix, IntMatrix, IntVector, LabelMatrix
from mlregret.core.label_matrix import all_label_sets, distinct_label_sets
from mlregret.learners.joint.products import as_csr, product
from mlregret.learners.joint.solver import solve_linear

#: A label that is known on under this share of the rows on which the best-known one is, is scarce.
_SCARCE = 0.4
_MAX_SCARCE = 3
_BLOCK_ROWS = 200


def scarce_labels(Y: LabelMatrix) -> IntVector:
    """Return the labels that too few rows know to say which label sets they belong in."""
    known = (~np.isnan(Y)).sum(axis=0)
    least = known.argsort(kind="stable")[:_MAX_SCARCE]
    return np.sort(least[known[least] < _SCARCE * known.max()])


def completed(Y: LabelMatrix, scarce: IntVector, seed: int) -> LabelMatrix:
    """Guess each unknown label from the row's other labels, so that the row names a label set.

    The features have no part in it, or a row's labels would leak into its neighbours' guesses.
    Scarce labels become 0.
    """
    is_unknown = np.isnan(Y)
    labels = Y.shape[1]
    if not is_unknown.any():
        return Y
    X = as_csr(sparse.hstack([as_csr(Y == 1), as_csr(is_unknown * 0.3)]))
    from_others = np.tile(1 - np.eye(labels), (2, 1))
    weights, biases = solve_linear(X, Y, 0.3, variances=from_others, seed=seed, report=False)
    guessed = np.where(is_unknown, product(X, weights) + biases > 0, Y).astype(np.int8)
    guessed[:, scarce] = 0
    return guessed


def agreements(chosen: IntMatrix, sets: sparse.csr_array, Y: LabelMatrix) -> BoolMatrix:
    """Tell which of each row's chosen label sets agree with all its known labels."""
    signs = np.nan_to_num(2.0 * Y - 1)
    parts = []
    for start in range(0, len(Y), _BLOCK_ROWS):
        own = chosen[start : start + _BLOCK_ROWS]
        cells = sets[own.ravel()].tocoo()
        terms = signs[start + cells.row // own.shape[1], cells.col]
        parts.append(np.bincount(cells.row, terms, own.size).reshape(own.shape))
    return (np.vstack(parts) == (signs > 0).sum(axis=1, keepdims=True)) & (chosen >= 0)


def with_independent(
    sets: LabelMatrix, listed: sparse.csr_array, scarce: IntVector, marginals: FloatMatrix
) -> tuple[LabelMatrix, sparse.csr_array]:
    """Split each listed set by the values of the scarce labels, which have these marginals."""
    values = all_label_sets(len(scarce))
    variants = sets.repeat(len(values), axis=0)
    variants[:, scarce] = np.tile(values, (len(sets), 1))
    variants, places = distinct_label_sets(variants)
    entries = listed.tocoo()
    p = marginals[:, None, scarce].astype(float)
    masses = entries.data[:, None] * np.where(values, p, 1 - p).prod(axis=2)[entries.row]
    cells = entries.row.repeat(len(values)), places.reshape(-1, len(values))[entries.col].ravel()
    return variants, sparse.csr_array((masses.ravel(), cells), (len(marginals), len(variants)))
