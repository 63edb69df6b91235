"""Kernel ridge regression for many rows: each row's own, on its nearest training rows."""

from math import ceil

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from mlregret.core.array_checks import check_indices, check_shape
from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntMatrix, IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.kernel import penalties_of, spread_of
from mlregret.learners.joint.products import as_csr, product
from mlregret.learners.joint.training import Training, columns_of, commonest_columns
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_NEIGHBOURS = 48  # that one row's regression is fitted on
#: Of more training rows a sample is remembered, since clustering takes time in their square.
_MAX_CENTRES = 200_000
_CLUSTER_ROWS = 1000  # in one cluster, on average
_CELL_ROWS = 3000  # in and around a cluster, among which its rows' neighbours are sought
_SAMPLED_ROWS = 50  # for each cluster, from which the centroids are found
_MAX_COLUMNS = 1024  # that distances are measured on
#: A column that a smaller share of rows has a value in, such as a rare category, is not worth its
#: time.
_LEAST_FILLED = 0.003
_BLOCK_ROWS = 128  # whose regressions are solved at once
_ASSIGNED_ROWS = 4096  # that are compared with the centroids at once


@stored(
    "joint_local_kernel",
    "columns",
    "centres",
    "penalties",
    "position",
    "keys",
    "sets",
    "scarce",
    "mean",
    "spread",
    "neighbours",
    "centroids",
    "cells",
)
class LocalKernel:
    """Predicts each row by a kernel ridge regression of its own, on its nearest training rows.

    It has `KernelRidge`'s kernel, and takes time and memory in proportion to the rows. Neighbours
    are sought in a *cell*: the cluster that is nearest to the row, and the rows around that.
    """

    columns: IntVector  #: the scaled columns that distances are measured on
    centres: sparse.csr_array  #: the remembered training rows, in those columns
    penalties: FloatVector  #: what each of them adds to the kernel's diagonal
    position: IntVector  #: each one's place in `sets`
    keys: IntVector | None  #: each one's hash, if a new row is to leave its exact copies out

    sets: sparse.csr_array  #: the distinct label sets
    scarce: IntVector  #: the labels that those leave out, and of which this says nothing
    mean: FloatVector  #: each label's frequency, towards which the regressions shrink
    spread: float  #: the mean squared distance between two training rows

    neighbours: int  #: how many one regression has
    centroids: FloatMatrix  #: clusters by columns
    cells: IntMatrix  #: for each cluster, the training rows in its cell

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        rows = len(self.position)
        sets, labels = self.sets.shape
        check_shape(self.centres, rows, len(self.columns))
        check_shape(self.penalties, rows)
        check_shape(self.keys, rows)
        check_shape(self.mean, labels)
        check_shape(self.centroids, len(self.cells), len(self.columns))
        check_indices(self.position, sets)
        check_indices(self.scarce, labels)
        check_indices(self.cells, rows)

    def suits(self, data: Training) -> bool:
        """Suit rows that are too many for `KernelRidge`, and have more than text."""
        return data.is_large and data.rows.scaler.width > 0

    def fit_held_out(self, data: Training) -> Evidence:
        """Remember the rows, and predict each from its neighbours in other groups."""
        table = data.rows.table
        filled = np.bincount(table.indices) / len(data.Y)
        column_count = np.clip((filled >= _LEAST_FILLED).sum(), 1, _MAX_COLUMNS)
        self.columns = commonest_columns(table, column_count)
        X = columns_of(table, self.columns)
        kept = np.sort(np.random.default_rng(data.seed).permutation(len(data.Y))[:_MAX_CENTRES])
        self.centres = as_csr(X[kept])
        self.penalties = penalties_of(data.weights[kept])
        self.position = data.position[kept]
        self.keys = data.rows.keys[kept] if data.remembers_copies else None
        self.sets = data.sets
        self.scarce = data.scarce
        set_weights = np.bincount(data.position, data.weights, minlength=data.sets.shape[0])
        self.mean = np.asarray(set_weights @ data.sets / data.weights.sum(), np.float32)
        self.spread = spread_of(self.centres)
        self.neighbours = min(_NEIGHBOURS, len(data.Y) - 1)
        self._make_cells(data.seed)
        return self._evidence(X, marks=data.groups, training_marks=data.groups[kept])

    def evidence(self, rows: Views) -> Evidence:
        """Return each label's share, and the neighbours' votes for their label sets."""
        X = columns_of(rows.scaled, self.columns)
        keys = None if self.keys is None else rows.keys
        return self._evidence(X, marks=keys, training_marks=self.keys)

    def _make_cells(self, seed: int) -> None:
        """Cluster the training rows, and give each cluster the rows that are nearly in it."""
        X = self.centres
        rows = X.shape[0]
        cluster_count = ceil(rows / _CLUSTER_ROWS)
        sample = np.random.default_rng(seed).permutation(rows)[: _SAMPLED_ROWS * cluster_count]
        clusters = KMeans(cluster_count, init="random", n_init=1, max_iter=10, random_state=seed)
        self.centroids = clusters.fit(X[sample].toarray()).cluster_centers_
        _, least_offsets = self._nearest_clusters(X)
        size = min(_CELL_ROWS, rows)

        def cell_of(centroid: FloatVector) -> IntVector:
            # How much further each row is from this centroid than from its own.
            detours = _offsets(X, centroid[None])[:, 0] - least_offsets
            return np.sort(detours.argpartition(size - 1)[:size]).astype(np.int32)

        self.cells = np.array(list(in_threads("clustering rows", cell_of, list(self.centroids))))

    def _nearest_clusters(self, X: sparse.csr_array) -> tuple[IntVector, FloatVector]:
        """Return each row's nearest centroid, and its offset from it."""
        nearest = []
        least_offsets = []
        for start in range(0, X.shape[0], _ASSIGNED_ROWS):
            offsets = _offsets(X[start : start + _ASSIGNED_ROWS], self.centroids)
            nearest.append(offsets.argmin(axis=1))
            least_offsets.append(offsets.min(axis=1))
        return np.concatenate(nearest), np.concatenate(least_offsets)

    def _evidence(
        self, X: sparse.csr_array, marks: IntVector | None, training_marks: IntVector | None
    ) -> Evidence:
        """Weigh each row's neighbours, leaving out the training rows that have the same mark."""
        cluster_of_row, _ = self._nearest_clusters(X)
        neighbours = np.empty((X.shape[0], self.neighbours), np.int32)
        weights = np.empty(neighbours.shape, np.float32)

        def fill(cluster: int) -> None:
            cell = self.cells[cluster]
            points = self.centres[cell].toarray()
            by_column = points.T.copy()
            squared_lengths = np.square(points).sum(axis=1)
            in_cluster = np.flatnonzero(cluster_of_row == cluster)
            for rows in np.array_split(in_cluster, ceil(len(in_cluster) / _BLOCK_ROWS)):
                offsets = squared_lengths - 2 * product(X[rows], by_column)
                if marks is not None and training_marks is not None:
                    offsets[marks[rows, None] == training_marks[cell]] = np.inf
                chosen = offsets.argpartition(self.neighbours - 1)[:, : self.neighbours]
                neighbours[rows] = cell[chosen]
                # A left-out row is chosen if the cell has too few others. It gets no weight.
                is_left_out = np.isinf(np.take_along_axis(offsets, chosen, axis=1))
                penalties = np.where(is_left_out, 1e9, self.penalties[cell[chosen]])
                displacements = points[chosen] - X[rows].toarray()[:, None]
                weights[rows] = self._solve(displacements, penalties)

        list(in_threads("comparing rows", fill, np.unique(cluster_of_row).tolist()))
        return self._as_evidence(neighbours, weights)

    def _solve(self, displacements: FloatArray, penalties: FloatMatrix) -> FloatMatrix:
        """Return the neighbours' weights. `displacements` is rows by neighbours by columns."""
        inner = displacements @ displacements.transpose(0, 2, 1) / np.float32(self.spread)
        # Squared distances, in units of the spread: to the row, and between its neighbours.
        to_row = np.einsum("nkk->nk", inner)
        between = np.maximum(to_row[:, :, None] + to_row[:, None] - 2 * inner, 0)
        gram = np.exp(-np.sqrt(between))
        diagonal = np.arange(self.neighbours)
        gram[:, diagonal, diagonal] = 1 + penalties
        similarities = np.exp(-np.sqrt(to_row))
        return np.linalg.solve(gram, similarities[..., None])[..., 0]

    def _as_evidence(self, neighbours: IntMatrix, weights: FloatMatrix) -> Evidence:
        """Let each neighbour vote for its label set. The weight that is left goes to the mean."""
        rows = np.arange(len(neighbours)).repeat(self.neighbours)
        sets = self.position[neighbours.ravel()]
        shape = len(neighbours), self.sets.shape[0]
        votes = as_csr(sparse.csr_array((weights.ravel(), (rows, sets)), shape=shape))
        left_over = 1 - weights.sum(axis=1, keepdims=True)
        shares = product(votes, self.sets) + left_over * self.mean
        shares[:, self.scarce] = np.nan
        return Evidence(shares={"kernel": shares}, votes={"kernel": as_csr(votes.maximum(0))})


def _offsets(X: sparse.csr_array, points: FloatMatrix) -> FloatMatrix:
    """Return each row's squared distance to each point, less the row's own squared length."""
    return np.square(points).sum(axis=1) - 2 * product(X, points.T)
