"""What the set layer needs where some training labels are unknown, and so NaN."""

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolMatrix, FloatMatrix, IntMatrix, IntVector, LabelMatrix
from mlregret.core.label_matrix import all_label_sets, distinct_label_sets
from mlregret.learners.joint.products import as_csr, product
from mlregret.learners.joint.solver import solve_linear

#: A label that is known on under this share of the rows on which the best-known one is, is scarce.
_SCARCE = 0.4
_MAX_SCARCE = 3  # labels; each one doubles the label sets that an estimate lists
_GUESSING_C = 0.3  # of the SVMs that guess unknown labels
_UNKNOWN_MARK = 0.3  # their feature for a label that is unknown; a present one's is 1
_BLOCK_ROWS = 200  # rows whose candidates are compared with their labels at once


def scarce_labels(Y: LabelMatrix) -> IntVector:
    """Return the labels that too few rows know to say which label sets they belong in."""
    known = (~np.isnan(Y)).sum(axis=0)
    least_known = known.argsort(kind="stable")[:_MAX_SCARCE]
    is_scarce = known[least_known] < _SCARCE * known.max()
    return np.sort(least_known[is_scarce])


def completed(Y: LabelMatrix, scarce: IntVector, seed: int) -> LabelMatrix:
    """Guess each unknown label from the row's other labels, so that the row names a label set.

    The features have no part in it, or a row's labels would leak into its neighbours' guesses.
    Scarce labels become 0.
    """
    is_unknown = np.isnan(Y)
    if not is_unknown.any():
        return Y
    X = as_csr(sparse.hstack([as_csr(Y == 1), as_csr(is_unknown * _UNKNOWN_MARK)]))
    # A variance of 0 keeps a label from using its own two columns.
    from_others = np.tile(1 - np.eye(Y.shape[1]), (2, 1))
    weights, biases = solve_linear(
        X, Y, C=_GUESSING_C, variances=from_others, seed=seed, report=False
    )
    margins = product(X, weights) + biases
    guessed = np.where(is_unknown, margins > 0, Y).astype(np.int8)
    guessed[:, scarce] = 0
    return guessed


def agreements(chosen: IntMatrix, sets: sparse.csr_array, Y: LabelMatrix) -> BoolMatrix:
    """Tell which of each row's chosen label sets agree with all its known labels."""
    # A set scores 1 for each label that the row has, and -1 for each that it is known to lack.
    signs = np.nan_to_num(2.0 * Y - 1)
    scores = []
    for start in range(0, len(Y), _BLOCK_ROWS):
        block = chosen[start : start + _BLOCK_ROWS]
        cells = sets[block.ravel()].tocoo()  # one for each label of each chosen set
        row_of_cell = start + cells.row // block.shape[1]
        totals = np.bincount(cells.row, weights=signs[row_of_cell, cells.col], minlength=block.size)
        scores.append(totals.reshape(block.shape))
    full_marks = (signs > 0).sum(axis=1, keepdims=True)
    return (np.vstack(scores) == full_marks) & (chosen >= 0)


def with_independent(
    sets: LabelMatrix, listed: sparse.csr_array, scarce: IntVector, marginals: FloatMatrix
) -> tuple[LabelMatrix, sparse.csr_array]:
    """Split each listed set by the values of the scarce labels, which have these marginals."""
    combinations = all_label_sets(len(scarce))
    variants = sets.repeat(len(combinations), axis=0)
    variants[:, scarce] = np.tile(combinations, (len(sets), 1))
    variants, places = distinct_label_sets(variants)
    places = places.reshape(-1, len(combinations))  # sets by combinations

    p = marginals[:, None, scarce].astype(float)
    chances = np.where(combinations, p, 1 - p).prod(axis=2)  # rows by combinations
    entries = listed.tocoo()
    masses = entries.data[:, None] * chances[entries.row]
    rows = entries.row.repeat(len(combinations))
    columns = places[entries.col].ravel()
    shape = len(marginals), len(variants)
    return variants, sparse.csr_array((masses.ravel(), (rows, columns)), shape=shape)
