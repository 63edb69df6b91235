"""Kernel ridge regression for many rows: each row's own, on its nearest training rows."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from mlregret.core.arrays import FloatMatrix, IntMatrix, IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.kernel import penalties_of, spread_of
from mlregret.learners.joint.products import as_csr, product
from mlregret.learners.joint.training import Training, columns_of, commonest_columns
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_NEIGHBOURS = 48
#: Neighbours are sought in a cell: a cluster of about so many rows, and the rows around it.
_CLUSTER_ROWS = 1000
_CELL_ROWS = 3000
#: A column that fewer rows have a value in, such as a rare category, is not worth its time.
_MAX_COLUMNS = 1024
_LEAST_FILLED = 0.003
_BLOCK_ROWS = 128


@stored(
    "joint_local_kernel",
    *("columns", "centres", "penalties", "position", "sets", "scarce", "mean", "spread"),
    *("centroids", "cells", "neighbours", "keys"),
)
class LocalKernel:
    """It has `KernelRidge`'s kernel, and takes time and memory in proportion to the rows."""

    def suits(self, data: Training) -> bool:
        return data.is_large and data.rows.scaler.width > 0

    def fit_held_out(self, data: Training) -> Evidence:
        filled = np.bincount(data.rows.table.indices) / len(data.Y)
        count = np.clip((filled >= _LEAST_FILLED).sum(), 1, _MAX_COLUMNS)
        self.columns = commonest_columns(data.rows.table, count)
        X = self.centres = columns_of(data.rows.table, self.columns)
        self.penalties = penalties_of(data.weights)
        self.spread = spread_of(X)
        self.position = data.position
        self.sets = data.sets
        self.scarce = data.scarce
        self.mean = np.float32(
            np.bincount(data.position, data.weights) @ data.sets / data.weights.sum()
        )
        self.neighbours = min(_NEIGHBOURS, len(data.Y) - 1)
        self._make_cells(data.seed)
        self.keys = data.rows.keys if data.remembers_copies else None
        return self._evidence(X, data.groups, data.groups)

    def evidence(self, rows: Views) -> Evidence:
        keys = None if self.keys is None else rows.keys
        return self._evidence(columns_of(rows.scaled, self.columns), keys, self.keys)

    def _make_cells(self, seed: int) -> None:
        X = self.centres
        count = -(-self.centres.shape[0] // _CLUSTER_ROWS)
        sample = X[np.random.default_rng(seed).permutation(X.shape[0])[: 50 * count]].toarray()
        clusters = KMeans(count, init="random", n_init=1, max_iter=10, random_state=seed)
        self.centroids = clusters.fit(sample).cluster_centers_
        nearest = self._nearest_cells(X)[1]

        def cell(centroid: FloatMatrix) -> IntVector:
            detours = _offsets(X, centroid)[:, 0] - nearest
            size = min(_CELL_ROWS, len(detours))
            return np.sort(detours.argpartition(size - 1)[:size]).astype(np.int32)

        self.cells = np.array(list(in_threads("clustering rows", cell, self.centroids[:, None])))

    def _nearest_cells(self, X: sparse.csr_array) -> tuple[IntVector, FloatMatrix]:
        """Return each row's nearest centroid, and its offset from it."""
        blocks = (_offsets(X[s : s + 4096], self.centroids) for s in range(0, X.shape[0], 4096))
        cells, offsets = zip(*((b.argmin(axis=1), b.min(axis=1)) for b in blocks), strict=True)
        return np.concatenate(cells), np.concatenate(offsets)

    def _evidence(
        self, X: sparse.csr_array, marks: IntVector | None, training_marks: IntVector | None
    ) -> Evidence:
        """Weigh each row's neighbours, leaving out the training rows that have the same mark."""
        nearest = self._nearest_cells(X)[0]
        found = np.empty((X.shape[0], self.neighbours), np.int32)
        weights = np.empty(found.shape, np.float32)

        def fill(number: int) -> None:
            cell = self.cells[number]
            own = np.flatnonzero(nearest == number)
            points = self.centres[cell].toarray()
            by_column = points.T.copy()
            lengths = np.square(points).sum(axis=1)
            for rows in np.array_split(own, -(-len(own) // _BLOCK_ROWS)):
                offsets = lengths - 2 * product(X[rows], by_column)
                if marks is not None and training_marks is not None:
                    offsets[marks[rows, None] == training_marks[cell]] = np.inf
                chosen = offsets.argpartition(self.neighbours - 1)[:, : self.neighbours]
                is_own = np.isinf(np.take_along_axis(offsets, chosen, axis=1))
                penalties = np.where(is_own, 1e9, self.penalties[cell[chosen]])
                found[rows] = cell[chosen]
                weights[rows] = self._solve(points[chosen] - X[rows].toarray()[:, None], penalties)

        list(in_threads("comparing rows", fill, np.unique(nearest).tolist()))
        return self._named(found, weights)

    def _solve(self, around: FloatMatrix, penalties: FloatMatrix) -> FloatMatrix:
        """Return the neighbours' weights. `around` is rows by neighbours by their displacement."""
        inner = around @ around.transpose(0, 2, 1) / np.float32(self.spread)
        lengths = np.einsum("nkk->nk", inner)
        own = np.arange(self.neighbours)
        gram = np.exp(-np.sqrt(np.maximum(lengths[:, :, None] + lengths[:, None] - 2 * inner, 0)))
        gram[:, own, own] = 1 + penalties
        return np.linalg.solve(gram, np.exp(-np.sqrt(lengths))[..., None])[..., 0]

    def _named(self, found: IntMatrix, weights: FloatMatrix) -> Evidence:
        rows = np.arange(len(found)).repeat(self.neighbours)
        entries = weights.ravel(), (rows, self.position[found.ravel()])
        votes = as_csr(sparse.csr_array(entries, shape=(len(found), self.sets.shape[0])))
        shares = product(votes, self.sets) + (1 - weights.sum(axis=1, keepdims=True)) * self.mean
        shares[:, self.scarce] = np.nan
        return Evidence(shares={"kernel": shares}, votes={"kernel": as_csr(votes.maximum(0))})


def _offsets(X: sparse.csr_array, points: FloatMatrix) -> FloatMatrix:
    """Return each row's squared distance to each point, less the row's own squared length."""
    return np.square(points).sum(axis=1) - 2 * product(X, points.T)
