"""Kernel ridge regression on the labels and on the commonest label sets."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, lapack

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, Matrix
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import as_csr, dense_product, product, squared_lengths
from mlregret.learners.joint.training import MANY_ROWS, Training, count_past
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_PENALTY = 0.1  # what a row of weight 1 adds to the kernel's diagonal
_MAX_WEIGHT = 10  # of a row; a smaller penalty would not survive single precision
_MAX_SETS = 200  # label sets that are targets
#: A table with fewer rows is fitted on a sample. The local kernel alone is a step down there, on
#: new rows that are far from any training row.
_MAX_SAMPLED_FROM = 10_000
_TILE = 256  # dense centres at a time, so that they stay in the cache


@stored("joint_kernel", "labels", "centres", "spread", "mean", "coefficients", "keys", "novelties")
class KernelRidge:
    """Predicts labels and common label sets from a row's similarity to every training row.

    The kernel is exp(-distance / root mean square distance). The *targets* are the labels, and then
    a column for each common label set that marks its rows.
    """

    labels: int  #: how many of the targets are labels
    centres: sparse.csr_array  #: the scaled training rows
    spread: float  #: the mean squared distance between two of them
    mean: FloatVector  #: of each target, towards which the regression shrinks
    coefficients: FloatMatrix  #: centres by targets
    keys: IntVector | None  #: each centre's hash, if a new row is to leave its exact copies out
    novelties: FloatVector | None  #: what is then taken off its similarity to each copy

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        rows = self.centres.shape[0]
        check_shape(self.coefficients, rows, len(self.mean))
        check_shape(self.keys, rows)
        check_shape(self.novelties, rows)

    def suits(self, data: Training) -> bool:
        """Suit rows that are few enough for a matrix of all pairs, or a table of some more."""
        return not data.is_large or (len(data.Y) < _MAX_SAMPLED_FROM and not data.rows.texts)

    def fit_held_out(self, data: Training) -> Evidence:
        """Fit on all the rows, or on as many whole groups as the matrix has room for."""
        if not data.is_large:
            return self._as_evidence(self._fit(data))
        place_of_group = np.random.default_rng(data.seed).permutation(data.groups.max() + 1)
        order = np.argsort(place_of_group[data.groups], kind="stable")
        sample, others = np.split(order, [MANY_ROWS])
        of_sample = self._fit(data.take(sample))
        of_others = self._outputs(data.rows.take(others))
        # One group may be cut in two. Its other part has been seen, so nothing is said of that.
        of_others[data.groups[others] == data.groups[sample[-1]]] = np.nan
        return self._as_evidence(np.vstack([of_sample, of_others])[np.argsort(order)])

    def _fit(self, data: Training) -> FloatMatrix:
        """Fit once, and find in closed form what a fit without each group would say of its rows."""
        self.labels = data.Y.shape[1]
        self.centres = data.rows.scaled
        self.spread = spread_of(self.centres)
        penalties = penalties_of(data.weights)
        gram = self._kernel(self.centres)
        np.fill_diagonal(gram, 1 + penalties)

        targets = _targets(data)
        is_known = ~np.isnan(targets)
        totals = data.weights @ np.nan_to_num(targets)
        counts = data.weights @ is_known
        self.mean = (totals / (counts + 1e-9)).astype(np.float32)

        self.coefficients = np.zeros_like(targets)
        outputs = np.full_like(targets, np.nan)
        # Targets that are known on the same rows share a fit.
        masks, mask_of_target = distinct_label_sets(is_known.T)
        for number, known in enumerate(masks):
            columns = mask_of_target == number
            known_cells = np.ix_(known, columns)
            mean = self.mean[columns]
            centred = targets[known_cells] - mean
            may_overwrite = len(masks) == 1 and known.all()
            root = _inverse_root(gram if may_overwrite else gram[np.ix_(known, known)])
            coefficients = root.T @ (root @ centred)
            self.coefficients[known_cells] = coefficients
            errors = _errors(root, coefficients, data.groups[known])
            outputs[known_cells] = centred - errors + mean
            outputs[np.ix_(~known, columns)] = gram[np.ix_(~known, known)] @ coefficients + mean

        self.keys = None
        self.novelties = None
        if data.remembers_copies:  # then every label is known, and `root` is of all the rows
            self.keys = data.rows.keys
            self.novelties = _novelties(root, self.keys, penalties)
        return outputs

    def evidence(self, rows: Views) -> Evidence:
        """Return a share for each label, and for each common label set."""
        return self._as_evidence(self._outputs(rows))

    def _outputs(self, rows: Views) -> FloatMatrix:
        similarities = self._kernel(rows.scaled)
        if self.keys is not None:
            is_copy = rows.keys[:, None] == self.keys
            similarities -= is_copy * self.novelties
        return dense_product(similarities, self.coefficients) + self.mean

    def _as_evidence(self, outputs: FloatMatrix) -> Evidence:
        of_labels, of_sets = np.hsplit(outputs, [self.labels])
        return Evidence(shares={"kernel": of_labels}, set_shares={"kernel": of_sets})

    def _kernel(self, X: sparse.csr_array) -> FloatMatrix:
        """Return the similarity of each row to each centre."""
        row_squares = squared_lengths(X)[:, None]
        tiles, centre_squares = self._tiles
        similarities = np.empty((X.shape[0], len(centre_squares)), np.float32)

        def fill(start: int) -> None:
            inner = product(X, tiles[start])
            centres = slice(start, start + inner.shape[1])
            squared_distances = np.maximum(row_squares + centre_squares[centres] - 2 * inner, 0)
            similarities[:, centres] = np.exp(-np.sqrt(squared_distances / self.spread))

        list(in_threads("comparing rows", fill, list(tiles)))
        return similarities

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


def _targets(data: Training) -> FloatMatrix:
    """Return the labels, and beside them a 0/1 column for each common label set that recurs."""
    is_common = data.counts > max(1, count_past(data.counts, _MAX_SETS))
    has_set = data.position[:, None] == np.arange(is_common.sum())
    return np.hstack([data.Y, has_set], dtype=np.float32)


def _inverse_root(gram: FloatMatrix) -> FloatMatrix:
    """Return R for which R'R is the inverse. This overwrites `gram`."""
    if not len(gram):
        return gram
    root = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    inverse, _ = lapack.strtri(root, lower=True, overwrite_c=True)
    return inverse


def _errors(root: FloatMatrix, coefficients: FloatMatrix, groups: IntVector) -> FloatMatrix:
    """Return each row's errors without its group: its coefficients over its block of R'R."""
    diagonal = np.einsum("ij,ij->j", root, root)
    errors = coefficients / diagonal[:, None]  # which is right for a group of one row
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
    variance = squared_lengths(X).mean() - np.square(X.mean(axis=0)).sum()
    return max(2 * float(variance), 1e-3)


def penalties_of(weights: FloatVector) -> FloatVector:
    """Return what each row adds to the kernel's diagonal."""
    return (_PENALTY / weights.clip(1e-9, _MAX_WEIGHT)).astype(np.float32)
