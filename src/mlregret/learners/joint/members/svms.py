"""Linear SVMs that are freer to use a term where it tells of the label."""

from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import (
    BoolVector,
    FloatMatrix,
    FloatVector,
    IntVector,
    LabelMatrix,
    Matrix,
)
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import (
    as_csr,
    in_half_precision,
    product,
    quantised,
    quantised_product,
    squares_of,
)
from mlregret.learners.joint.solver import solve_linear
from mlregret.learners.joint.training import (
    MANY_ROWS,
    Training,
    columns_of,
    commonest_columns,
    shares_of,
)
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_C = 0.4  # the weight of the loss against the penalty; it falls past `MANY_ROWS`
_MAX_WEIGHTS = 2**25  # columns times labels; the rarest columns are left out to stay within it
_BATCH = 64  # labels that are fitted at once, so that their weights stay in the cache
#: Of more weights than this, the small ones are dropped. A rare label has few others.
_MAX_DENSE = 2**23
_SMALL = 0.03
_PRIOR_ROWS = 10  # rows at the label's usual share, which smooth a term's odds
_LEAST_VARIANCE = 0.2  # of the weight of a term that tells nothing of the label


@stored("joint_svms", "columns", "weights", "steps", "biases")
class SVMs:
    """Fits a linear SVM for each label without each inner fold, and keeps their mean."""

    columns: IntVector  #: the scaled columns that have weights
    weights: Matrix  #: those columns by labels: a byte a value, or sparse where they are many
    steps: FloatVector | None  #: each column's weight per unit; None if they are not rounded
    biases: FloatVector  #: one for each label

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        check_shape(self.weights, len(self.columns), len(self.biases))
        check_shape(self.steps, len(self.columns))

    def suits(self, data: Training) -> bool:
        """Suit any data."""
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        """Fit without each fold, and return the margins of the rows that it held out."""
        Y = data.Y
        cost = _C * min(1, MANY_ROWS / len(data.Y)) ** 0.5
        self.columns = commonest_columns(data.rows.scaled, _MAX_WEIGHTS // Y.shape[1])
        X = columns_of(data.rows.scaled, self.columns)
        terms = _Terms.of(X, data.folds)
        margins = np.empty(Y.shape, np.float32)

        def fit_without(task: tuple[slice, int]) -> tuple[FloatMatrix, FloatVector]:
            labels, fold = task
            held = data.folds[fold]
            weights, biases = solve_linear(
                X,
                Y[:, labels],
                C=cost,
                sample_weight=data.weights * ~held,
                variances=terms[fold].variances(Y[:, labels]),
                tolerance=0.15,
                max_passes=30,
                seed=data.seed,
                report=False,
            )
            margins[held, labels] = product(X[held], weights) + biases
            return weights, biases

        batches = [slice(first, first + _BATCH) for first in range(0, Y.shape[1], _BATCH)]
        folds = range(len(data.folds))
        tasks = [(labels, fold) for labels in batches for fold in folds]
        fits = in_threads("fitting linear SVMs", fit_without, tasks)
        self.biases = np.zeros(Y.shape[1], np.float32)
        is_pruned = X.shape[1] * Y.shape[1] > _MAX_DENSE
        mean_row = X.mean(axis=0)
        means = []
        for labels in batches:
            weights, biases = zip(*islice(fits, len(folds)), strict=True)
            mean = np.mean(weights, axis=0)
            self.biases[labels] = np.mean(biases, axis=0)
            if is_pruned:
                small = np.where(abs(mean) < _SMALL, mean, 0)
                self.biases[labels] += mean_row @ small  # what they added to the average row
                mean = as_csr(in_half_precision(mean - small))
            means.append(mean)
        if is_pruned:
            self.weights = as_csr(sparse.hstack(means))
            self.steps = None
        else:
            self.weights, self.steps = quantised(np.hstack(means))
        return Evidence(margins={"svms": margins})

    def evidence(self, rows: Views) -> Evidence:
        """Return the margins under the mean of the folds' weights."""
        X = columns_of(rows.scaled, self.columns)
        margins = quantised_product(X, self.weights, self.steps) + self.biases
        return Evidence(margins={"svms": margins})


class _Terms(NamedTuple):
    """How the columns are filled in the rows that one fold's fit sees."""

    kept: BoolVector  #: those rows
    has_value: sparse.csr_array  #: all rows by columns, with 1 where there is a value
    rows_with_value: FloatVector  #: of the kept rows, for each column
    is_term: BoolVector  #: whether at most half of them have one
    energy: FloatVector  #: the sum of a term's squared values in them; 0 for another column

    @classmethod
    def of(cls, X: sparse.csr_array, folds: list[BoolVector]) -> list[Self]:
        """Count for each fold."""
        has_value = sparse.csr_array((np.ones_like(X.data), X.indices, X.indptr), shape=X.shape)
        squares = squares_of(X)
        by_fold = []
        for held in folds:
            counted = (~held).astype(np.float32)
            rows_with_value = counted @ has_value
            is_term = rows_with_value <= counted.sum() / 2
            energy = counted @ squares * is_term
            by_fold.append(cls(~held, has_value, rows_with_value, is_term, energy))
        return by_fold

    def variances(self, Y: LabelMatrix) -> FloatMatrix:
        """Return each weight's prior variance, columns by labels: its squared log odds ratio.

        This follows NBSVM (Wang and Manning, ACL 2012). The variances of the terms average 1 for
        each label, each weighed by its energy. Any other column gets 1.
        """
        hits = self._count_rows(Y == 1)
        misses = self.rows_with_value[:, None] - hits - self._count_rows(np.isnan(Y))
        share = shares_of(Y[self.kept]).astype(np.float32)
        odds = (hits + _PRIOR_ROWS * share) / (misses + _PRIOR_ROWS * (1 - share))
        variances = np.log(odds * ((1 - share) / share)) ** 2
        variances *= (1 - _LEAST_VARIANCE) * self.energy.sum() / (self.energy @ variances + 1e-9)
        return np.where(self.is_term[:, None], variances + _LEAST_VARIANCE, 1)

    def _count_rows(self, cells: LabelMatrix) -> FloatMatrix:
        """Count the kept rows that have a value and a marked cell, as columns by labels."""
        return product(as_csr(cells.T & self.kept), self.has_value).T
