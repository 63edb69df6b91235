"""Linear SVMs that are freer to use a term where it tells of the label."""

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatMatrix, FloatVector, LabelMatrix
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

_C = 0.4
_MAX_WEIGHTS = 2**25
_PRIOR_ROWS = 10
_LEAST_VARIANCE = 0.2


@stored("joint_svms", "columns", "weights", "steps", "biases")
class SVMs:
    """The mean of one fit per fold."""

    def suits(self, data: Training) -> bool:
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        Y = data.Y
        cost = _C * min(1, MANY_ROWS / len(data.Y)) ** 0.5
        self.columns = commonest_columns(data.rows.scaled, _MAX_WEIGHTS // Y.shape[1])
        X = columns_of(data.rows.scaled, self.columns)
        margins = np.empty(Y.shape, np.float32)

        def fit_without(held: BoolVector) -> tuple[FloatMatrix, FloatVector]:
            weights, biases = solve_linear(
                X,
                Y,
                cost,
                sample_weight=data.weights * ~held,
                variances=_variances(X, Y, ~held),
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
        X = columns_of(rows.scaled, self.columns)
        return Evidence(
            margins={"svms": quantised_product(X, self.weights, self.steps) + self.biases}
        )


def _variances(X: sparse.csr_array, Y: LabelMatrix, kept: BoolVector) -> FloatMatrix:
    """Return each weight's prior variance, features by labels: its term's squared log odds ratio.

    This follows NBSVM (Wang and Manning, ACL 2012). The variances average 1 for each label.
    A column that most rows have a value in gets 1.
    """
    present = sparse.csr_array((np.ones_like(X.data), X.indices, X.indptr), shape=X.shape)
    counted = kept.astype(np.float32)
    share = shares_of(Y[kept]).astype(np.float32)
    rows = counted @ present
    hits, unknown = (product(as_csr(cells.T & kept), present).T for cells in (Y == 1, np.isnan(Y)))
    misses = rows[:, None] - hits - unknown
    odds = (hits + _PRIOR_ROWS * share) / (misses + _PRIOR_ROWS * (1 - share))
    squares = np.log(odds * ((1 - share) / share)) ** 2
    is_term = rows <= kept.sum() / 2
    energy = counted @ squares_of(X) * is_term
    squares *= (1 - _LEAST_VARIANCE) * energy.sum() / (energy @ squares + 1e-9)
    return np.where(is_term[:, None], squares + _LEAST_VARIANCE, 1)
