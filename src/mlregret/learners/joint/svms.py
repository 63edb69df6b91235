"""Linear SVMs that are freer to use a term where it tells of the label."""

from typing import Self

import numpy as np
from scipy import sparse

from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import product, rows_of, squares_of
from mlregret.learners.joint.solver import solve_linear
from mlregret.learners.joint.training import MANY_ROWS, Training, columns_of, shares_of
from mlregret.learners.threads import each

_C = 0.4
_MAX_WEIGHTS = 2**25
_PRIOR_ROWS = 10
_LEAST_VARIANCE = 0.2


class SVMs:
    """The mean of one fit per fold."""

    def fit(self, data: Training, held_out: Evidence) -> Self:
        data, self.columns = data.with_commonest_columns(_MAX_WEIGHTS // data.Y.shape[1])
        X, Y, cost = data.X, data.Y, _C * min(1, MANY_ROWS / len(data.Y)) ** 0.5
        margins = np.empty(Y.shape, np.float32)

        def fit_without(held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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

        self.weights = np.zeros((X.shape[1], Y.shape[1]), np.float32)
        self.biases = np.zeros(Y.shape[1], np.float32)
        for weights, biases in each("fitting linear SVMs", fit_without, data.folds):
            self.weights += weights / len(data.folds)
            self.biases += biases / len(data.folds)
        held_out.margins.append(margins)
        return self

    def add_to(self, evidence: Evidence, X: sparse.csr_array) -> None:
        evidence.margins.append(product(columns_of(X, self.columns), self.weights) + self.biases)


def _variances(X: sparse.csr_array, Y: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Features by labels: squared log odds ratios, as in NBSVM (Wang and Manning, ACL 2012).

    They average 1 for each label. A column that most rows have a value in gets 1.
    """
    present = sparse.csr_array((np.ones_like(X.data), X.indices, X.indptr), shape=X.shape)
    counted, share = kept.astype(np.float32), shares_of(Y[kept]).astype(np.float32)
    rows = counted @ present
    hits = product(rows_of((Y * kept[:, None]).T), present).T
    odds = (hits + _PRIOR_ROWS * share) / (rows[:, None] - hits + _PRIOR_ROWS * (1 - share))
    squares = np.log(odds * ((1 - share) / share)) ** 2
    is_term = rows <= kept.sum() / 2
    energy = counted @ squares_of(X) * is_term
    squares *= (1 - _LEAST_VARIANCE) * energy.sum() / (energy @ squares + 1e-9)
    return np.where(is_term[:, None], squares + _LEAST_VARIANCE, 1)
