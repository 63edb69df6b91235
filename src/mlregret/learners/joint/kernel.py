"""Kernel ridge regression on the labels and on the commonest label sets."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, lapack

from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import product, rows_of, squares_of
from mlregret.learners.joint.training import Training, count_past
from mlregret.learners.threads import each

_PENALTY = 0.1
_MAX_WEIGHT = 10  # a smaller penalty would not survive single precision
_MAX_SETS = 200
_TILE = 256  # centres at a time, so that they stay in the cache


class KernelRidge:
    """The kernel is exp(-distance / root mean square distance)."""

    def fit(self, data: Training, held_out: Evidence) -> Self:
        X, self.labels = data.X, data.Y.shape[1]
        sets = (data.counts > max(1, count_past(data.counts, _MAX_SETS))).sum()
        is_set = data.position[:, None] == np.arange(sets)
        targets = np.hstack([data.Y, is_set], dtype=np.float32)
        self.centres = X
        variance = _lengths(X).mean() - np.square(X.mean(axis=0)).sum()
        self.spread = max(2 * float(variance), 1e-3)
        self.mean = np.average(targets, axis=0, weights=data.weights).astype(np.float32)
        gram = self._kernel(X)
        np.fill_diagonal(gram, 1 + _PENALTY / data.weights.clip(1e-9, _MAX_WEIGHT))
        root = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
        root = lapack.strtri(root, lower=True, overwrite_c=True)[0]
        self.coefficients = root.T @ (root @ (targets - self.mean))
        # Without a group, its errors are its coefficients over its block of the inverse.
        errors = self.coefficients / np.einsum("ij,ij->j", root, root)[:, None]
        for group in np.flatnonzero(np.bincount(data.groups) > 1):
            rows = np.flatnonzero(data.groups == group)
            block = root[:, rows]
            errors[rows] = np.linalg.solve(block.T @ block, self.coefficients[rows])
        self._add(held_out, targets - errors)
        return self

    def add_to(self, evidence: Evidence, X: sparse.csr_array) -> None:
        self._add(evidence, product(rows_of(self._kernel(X)), self.coefficients) + self.mean)

    def _add(self, evidence: Evidence, outputs: np.ndarray) -> None:
        evidence.shares.append(outputs[:, : self.labels])
        evidence.set_shares = outputs[:, self.labels :].copy()

    def _kernel(self, X: sparse.csr_array) -> np.ndarray:
        count, columns = self.centres.shape
        is_dense, lengths = self.centres.nnz > 0.15 * count * columns, _lengths(X)[:, None]
        step = _TILE if is_dense else 8 * _TILE
        values = np.empty((X.shape[0], count), np.float32)

        def fill(start: int) -> None:
            centres = self.centres[start : start + step]
            inner = product(X, centres.T.toarray() if is_dense else centres.T)
            squares = np.maximum(lengths + _lengths(centres) - 2 * inner, 0)
            values[:, start : start + step] = np.exp(-np.sqrt(squares / self.spread))

        list(each("comparing rows", fill, range(0, count, step)))
        return values


def _lengths(X: sparse.csr_array) -> np.ndarray:
    """Squared."""
    return squares_of(X) @ np.ones(X.shape[1], np.float32)
