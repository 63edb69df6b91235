"""Kernel ridge regression on the labels and on the commonest label sets."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, lapack

from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, Matrix
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import as_csr, dense_product, product, squared_lengths
from mlregret.learners.joint.training import Training, count_past
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_PENALTY = 0.1
_MAX_WEIGHT = 10  # a smaller penalty would not survive single precision
_MAX_SETS = 200
_TILE = 256  # centres at a time, so that they stay in the cache


@stored("joint_kernel", "labels", "centres", "spread", "mean", "coefficients", "keys", "novelties")
class KernelRidge:
    """The kernel is exp(-distance / root mean square distance)."""

    def suits(self, data: Training) -> bool:
        return not data.is_large

    def fit_held_out(self, data: Training) -> Evidence:
        X = data.rows.scaled
        self.labels = data.Y.shape[1]
        sets = (data.counts > max(1, count_past(data.counts, _MAX_SETS))).sum()
        is_set = data.position[:, None] == np.arange(sets)
        targets = np.hstack([data.Y, is_set], dtype=np.float32)
        self.centres = X
        self.spread = spread_of(X)
        gram = self._kernel(X)
        is_known = ~np.isnan(targets)
        penalties = penalties_of(data.weights)
        np.fill_diagonal(gram, 1 + penalties)
        totals = data.weights @ np.nan_to_num(targets)
        counts = data.weights @ is_known
        self.mean = (totals / (counts + 1e-9)).astype(np.float32)
        self.coefficients = np.zeros_like(targets)
        outputs = np.full_like(targets, np.nan)
        # Targets that are known on the same rows share a fit.
        masks, which = distinct_label_sets(is_known.T)
        for number, known in enumerate(masks):
            columns = which == number
            own = gram if len(masks) == 1 and known.all() else gram[np.ix_(known, known)]
            centred = targets[np.ix_(known, columns)] - self.mean[columns]
            root = _inverse_root(own)
            coefficients = root.T @ (root @ centred)
            errors = _errors(root, coefficients, data.groups[known])
            self.coefficients[np.ix_(known, columns)] = coefficients
            outputs[np.ix_(known, columns)] = centred - errors + self.mean[columns]
            unseen = gram[np.ix_(~known, known)] @ coefficients
            outputs[np.ix_(~known, columns)] = unseen + self.mean[columns]
        self.keys = data.rows.keys if data.remembers_copies else None
        self.novelties = None if self.keys is None else _novelties(root, self.keys, penalties)
        return self._named(outputs)

    def evidence(self, rows: Views) -> Evidence:
        similarities = self._kernel(rows.scaled)
        if self.keys is not None:
            similarities -= (rows.keys[:, None] == self.keys) * self.novelties
        return self._named(dense_product(similarities, self.coefficients) + self.mean)

    def _named(self, outputs: FloatMatrix) -> Evidence:
        of_labels, of_sets = np.hsplit(outputs, [self.labels])
        return Evidence(shares={"kernel": of_labels}, set_shares={"kernel": of_sets})

    def _kernel(self, X: sparse.csr_array) -> FloatMatrix:
        """Return the similarity of each row to each centre."""
        lengths = squared_lengths(X)[:, None]
        tiles, own_lengths = self._tiles
        values = np.empty((X.shape[0], len(own_lengths)), np.float32)

        def fill(start: int) -> None:
            inner = product(X, tiles[start])
            centres = slice(start, start + inner.shape[1])
            squares = np.maximum(lengths + own_lengths[centres] - 2 * inner, 0)
            values[:, centres] = np.exp(-np.sqrt(squares / self.spread))

        list(in_threads("comparing rows", fill, list(tiles)))
        return values

    @cached_property
    def _tiles(self) -> tuple[dict[int, Matrix], FloatVector]:
        """Return the centres as columns, in tiles by their first, and their squared lengths."""
        count, columns = self.centres.shape
        is_dense = self.centres.nnz > 0.15 * count * columns
        step = _TILE if is_dense else 8 * _TILE
        tiles = {}
        for start in range(0, count, step):
            tile = as_csr(self.centres[start : start + step].T)
            tiles[start] = tile.toarray() if is_dense else tile
        return tiles, squared_lengths(self.centres)


def _inverse_root(gram: FloatMatrix) -> FloatMatrix:
    """Return R for which R'R is the inverse. This overwrites `gram`."""
    if not len(gram):
        return gram
    root = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return lapack.strtri(root, lower=True, overwrite_c=True)[0]


def _errors(root: FloatMatrix, coefficients: FloatMatrix, groups: IntVector) -> FloatMatrix:
    """Return each row's errors without its group: its coefficients over its block of R'R."""
    errors = coefficients / np.einsum("ij,ij->j", root, root)[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        block = root[:, rows]
        errors[rows] = np.linalg.solve(block.T @ block, coefficients[rows])
    return errors


def _novelties(root: FloatMatrix, keys: IntVector, penalties: FloatVector) -> FloatVector:
    """Return the part of each row's similarity to itself that only it and its copies explain.

    Taking that off a new copy's similarities gives the output of a fit without those rows.
    """
    _, copies, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    totals = _errors(root, np.ones((len(keys), 1), np.float32), copies)[:, 0]
    return ((totals - penalties) / sizes[copies]).astype(np.float32)


def spread_of(X: sparse.csr_array) -> float:
    """Return the mean squared distance between two rows."""
    return max(2 * float(squared_lengths(X).mean() - np.square(X.mean(axis=0)).sum()), 1e-3)


def penalties_of(weights: FloatVector) -> FloatVector:
    """Return what each row adds to the kernel's diagonal."""
    return (_PENALTY / weights.clip(1e-9, _MAX_WEIGHT)).astype(np.float32)
