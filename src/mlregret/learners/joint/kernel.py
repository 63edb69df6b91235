"""Kernel ridge regression on the labels and on the commonest label sets."""

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, lapack

from mlregret.core.arrays import FloatMatrix, FloatVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import as_csr, product, squared_lengths
from mlregret.learners.joint.training import Training, count_past
from mlregret.learners.joint.views import Views
from mlregret.learners.stored import stored
from mlregret.learners.threads import in_threads

_PENALTY = 0.1
_MAX_WEIGHT = 10  # a smaller penalty would not survive single precision
_MAX_SETS = 200
_TILE = 256  # centres at a time, so that they stay in the cache


@stored("joint_kernel", "labels", "centres", "spread", "mean", "coefficients")
class KernelRidge:
    """The kernel is exp(-distance / root mean square distance)."""

    def suits(self, data: Training) -> bool:
        return not data.is_large

    def fit_held_out(self, data: Training) -> Evidence:
        X, self.labels = data.rows.scaled, data.Y.shape[1]
        sets = (data.counts > max(1, count_past(data.counts, _MAX_SETS))).sum()
        is_set = data.position[:, None] == np.arange(sets)
        targets = np.hstack([data.Y, is_set], dtype=np.float32)
        self.centres = X
        self.spread = spread_of(X)
        self.mean = np.average(targets, axis=0, weights=data.weights).astype(np.float32)
        gram = self._kernel(X)
        np.fill_diagonal(gram, 1 + penalties_of(data.weights))
        root = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
        root = lapack.strtri(root, lower=True, overwrite_c=True)[0]
        self.coefficients = root.T @ (root @ (targets - self.mean))
        # Without a group, its errors are its coefficients over its block of the inverse.
        errors = self.coefficients / np.einsum("ij,ij->j", root, root)[:, None]
        for group in np.flatnonzero(np.bincount(data.groups) > 1):
            rows = np.flatnonzero(data.groups == group)
            block = root[:, rows]
            errors[rows] = np.linalg.solve(block.T @ block, self.coefficients[rows])
        return self._named(targets - errors)

    def evidence(self, rows: Views) -> Evidence:
        similarities = as_csr(self._kernel(rows.scaled))
        return self._named(product(similarities, self.coefficients) + self.mean)

    def _named(self, outputs: FloatMatrix) -> Evidence:
        of_labels, of_sets = np.hsplit(outputs, [self.labels])
        return Evidence(shares={"kernel": of_labels}, set_shares={"kernel": of_sets})

    def _kernel(self, X: sparse.csr_array) -> FloatMatrix:
        """Return the similarity of each row to each centre."""
        count, columns = self.centres.shape
        is_dense = self.centres.nnz > 0.15 * count * columns
        lengths = squared_lengths(X)[:, None]
        step = _TILE if is_dense else 8 * _TILE
        values = np.empty((X.shape[0], count), np.float32)

        def fill(start: int) -> None:
            centres = self.centres[start : start + step]
            inner = product(X, centres.T.toarray() if is_dense else centres.T)
            squares = np.maximum(lengths + squared_lengths(centres) - 2 * inner, 0)
            values[:, start : start + step] = np.exp(-np.sqrt(squares / self.spread))

        list(in_threads("comparing rows", fill, range(0, count, step)))
        return values


def spread_of(X: sparse.csr_array) -> float:
    """Return the mean squared distance between two rows."""
    return max(2 * float(squared_lengths(X).mean() - np.square(X.mean(axis=0)).sum()), 1e-3)


def penalties_of(weights: FloatVector) -> FloatVector:
    """Return what each row adds to the kernel's diagonal."""
    return (_PENALTY / weights.clip(1e-9, _MAX_WEIGHT)).astype(np.float32)
