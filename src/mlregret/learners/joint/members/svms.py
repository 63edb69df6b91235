"""Linear SVMs that are freer to use a term where it tells of the label."""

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
_PRIOR_ROWS = 10  # rows at the label's usual share, which smooth a term's odds
_LEAST_VARIANCE = 0.2  # of the weight of a term that tells nothing of the label


@stored("joint_svms", "columns", "weights", "steps", "biases")
class SVMs:
    """Fits a linear SVM for each label without each inner fold, and keeps their mean."""

    columns: IntVector  #: the scaled columns that have weights
    weights: Matrix  #: those columns by labels, a byte a value
    steps: FloatVector | None  #: each column's weight per unit; None in older, unrounded models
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
        margins = np.empty(Y.shape, np.float32)

        def fit_without(held: BoolVector) -> tuple[FloatMatrix, FloatVector]:
            weights, biases = solve_linear(
                X,
                Y,
                C=cost,
                sample_weight=data.weights * ~held,
                variances=_variances(X, Y, kept=~held),
                tolerance=0.15,
                max_passes=30,
                seed=data.seed,
                report=False,
            )
            margins[held] = product(X[held], weights) + biases
            return weights, biases

        mean = np.zeros((X.shape[1], Y.shape[1]), np.float32)
        self.biases = np.zeros(Y.shape[1], np.float32)
        for weights, biases in in_threads("fitting linear SVMs", fit_without, data.folds):
            mean += weights / len(data.folds)
            self.biases += biases / len(data.folds)
        self.weights, self.steps = quantised(mean)
        return Evidence(margins={"svms": margins})

    def evidence(self, rows: Views) -> Evidence:
        """Return the margins under the mean of the folds' weights."""
        X = columns_of(rows.scaled, self.columns)
        margins = quantised_product(X, self.weights, self.steps) + self.biases
        return Evidence(margins={"svms": margins})


def _variances(X: sparse.csr_array, Y: LabelMatrix, kept: BoolVector) -> FloatMatrix:
    """Return each weight's prior variance, features by labels: its term's squared log odds ratio.

    This follows NBSVM (Wang and Manning, ACL 2012). The variances average 1 for each label.
    A column that most rows have a value in gets 1. Only the `kept` rows count.
    """
    has_value = sparse.csr_array((np.ones_like(X.data), X.indices, X.indptr), shape=X.shape)
    counted = kept.astype(np.float32)

    def count_rows(cells: LabelMatrix) -> FloatMatrix:
        """Count the kept rows that have a value and a marked cell, as features by labels."""
        return product(as_csr(cells.T & kept), has_value).T

    rows_with_value = counted @ has_value
    hits = count_rows(Y == 1)
    misses = rows_with_value[:, None] - hits - count_rows(np.isnan(Y))
    share = shares_of(Y[kept]).astype(np.float32)
    odds = (hits + _PRIOR_ROWS * share) / (misses + _PRIOR_ROWS * (1 - share))
    variances = np.log(odds * ((1 - share) / share)) ** 2

    # The average is over the terms, each weighed by the sum of its squared values.
    is_term = rows_with_value <= kept.sum() / 2
    energy = counted @ squares_of(X) * is_term
    variances *= (1 - _LEAST_VARIANCE) * energy.sum() / (energy @ variances + 1e-9)
    return np.where(is_term[:, None], variances + _LEAST_VARIANCE, 1)
