"""The linear support vector machine, solved by libsvm unless the rows are many.

Only its weights are kept, and not the SVC, so that a saved model is free of pickles.
"""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC
from sklearn.utils import assert_all_finite, check_array, check_scalar

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, Matrix
from mlregret.core.errors import InputError
from mlregret.core.sparsity import dense, with_32_bit_indices
from mlregret.learners.inputs import Weights
from mlregret.learners.saving.stored import stored
from mlregret.learners.single_label import BinaryLearner
from mlregret.learners.svm.coordinate_descent import coordinate_descent
from mlregret.learners.svm.interior_point import interior_point

#: The most rows with a Gram matrix. That is 288 MB, and above the paper's largest training fold.
MAX_GRAM_ROWS = 6000
_NARROW_FEATURES = 100  # so few are made dense, however many values are 0
_MAX_INTERIOR_FEATURES = 2000  # with more, the interior-point method's systems are too large


def inner_products(X: Matrix, Z: Any) -> FloatMatrix:
    """Return the product of each row of X with each row of Z, as a dense matrix."""
    if not (sparse.issparse(X) and sparse.issparse(Z)):
        return np.ascontiguousarray(X @ Z.T)
    # In blocks, because a nearly full product is much larger in sparse form.
    products = np.empty((X.shape[0], Z.shape[0]))
    columns = Z.T.tocsr()
    block_rows = 512
    for start in range(0, X.shape[0], block_rows):
        block = slice(start, start + block_rows)
        (X[block] @ columns).toarray(out=products[block])
    return products


def gram_matrix(X: Matrix) -> FloatMatrix | None:
    """Return the inner products of all pairs of rows, or None if the rows are too many."""
    return inner_products(X, X) if X.shape[0] <= MAX_GRAM_ROWS else None


def row_weights(sample_weight: Weights, rows: int) -> FloatVector:
    """Check the caller's weights, and return a positive one for each row."""
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(np.asarray(sample_weight), ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,) or weights.min() < 0 or not weights.any():
        raise InputError(f"sample_weight must be {rows} numbers, none negative and not all zero")
    # libsvm would drop the rows of weight 0, and with them perhaps a class.
    return np.where(weights > 0, weights.astype(float), 1e-9 * weights.mean())


def solve(X: Matrix, y: IntVector, C: float, gram: FloatMatrix | None, weights: FloatVector) -> SVC:
    """Fit libsvm's linear SVM, from the Gram matrix if there is one."""
    if gram is not None:
        # No entry exceeds the diagonal, which spares scanning the matrix for every label.
        assert_all_finite(gram.diagonal(), input_name="the squared length of a row")
        with config_context(assume_finite=True):
            return SVC(C=C, kernel="precomputed", random_state=0).fit(gram, y, weights)
    if sparse.issparse(X):
        X = with_32_bit_indices(X)
    return SVC(C=C, kernel="linear", random_state=0).fit(X, y, weights)


def _solve_many_rows(X: Any, signs: FloatVector, costs: FloatVector) -> tuple[FloatVector, float]:
    """Return the weights and intercept of libsvm's problem, in a time about linear in the rows."""
    rows, features = X.shape
    solver = coordinate_descent
    centre = np.zeros(features)
    filled = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
    if features <= _NARROW_FEATURES or filled > rows * features / 4:
        # The intercept is free, so centring moves nothing else, and both solvers gain from it.
        centre = dense(X.mean(axis=0)).ravel()
        X = dense(X) - centre
        solver = interior_point if features <= _MAX_INTERIOR_FEATURES else coordinate_descent
    coefficients, intercept, converged = solver(X, signs, costs)
    if not converged:
        message = "LinearSVM stopped short of the optimum; scale the features, or lower C"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return coefficients, float(intercept - centre @ coefficients)


@stored("linear_svm", "coef_", "intercept_")
class LinearSVM(BinaryLearner):
    """A binary SVM with hinge loss and an unpenalised intercept, as in WEKA's SMO.

    Up to 6,000 rows libsvm solves it. Beyond that, solvers that are about linear in the rows reach
    the same optimum.

    Parameters
    ----------
    C : float
        The weight of the hinge loss.

    Examples
    --------
    >>> LinearSVM().fit([[0], [1], [3], [4]], [0, 0, 1, 1]).predict([[0.5], [5]]).tolist()
    [0, 1]
    """

    coef_: FloatMatrix  #: one row, with each feature's weight
    intercept_: FloatVector  #: one number

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _share_between_labels(self, X: Matrix) -> FloatMatrix | None:
        """Compute the Gram matrix once, for `fit` to take as `_shared` with each label."""
        return gram_matrix(check_array(X, **self._feature_checks()))

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: Weights = None,
        *,
        _shared: FloatMatrix | None = None,
    ) -> Self:
        """Fit the weights and the intercept.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        y : array
            The class of each row, one of two.
        sample_weight : array or None
            Multiplies each row's hinge loss.
        """
        # Shared features were checked when their Gram matrix was made.
        is_checked = _shared is not None
        with config_context(assume_finite=is_checked or None):  # None keeps the caller's setting
            X, y = self._training_data(X, y)
        weights = row_weights(sample_weight, len(y))
        gram = gram_matrix(X) if _shared is None else _shared
        if gram is None:
            check_scalar(self.C, "C", Real, min_val=0, include_boundaries="neither")
            coefficients, intercept = _solve_many_rows(X, signs=2.0 * y - 1, costs=self.C * weights)
            self.coef_ = coefficients[None]
            self.intercept_ = np.array([intercept])
        else:
            machine = solve(X, y, C=self.C, gram=gram, weights=weights)
            self.coef_ = dense(machine.dual_coef_) @ X[machine.support_]
            self.intercept_ = machine.intercept_
        return self

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        check_shape(self.classes_, 2)
        check_shape(self.coef_, 1, self.n_features_in_)
        check_shape(self.intercept_, 1)

    def decision_function(self, X: Matrix) -> FloatVector:
        """Return each row's margin, which is positive for the second class.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        """
        return self._features(X) @ self.coef_[0] + self.intercept_[0]
