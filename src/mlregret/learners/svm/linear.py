"""The linear support vector machine, solved by libsvm."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.svm import SVC
from sklearn.utils import Tags, assert_all_finite, check_array

from mlregret.core.sparsity import dense, with_32_bit_indices
from mlregret.learners.base import BaseLearner

# Up to 288 MB. Beyond this, libsvm computes inner products as it needs them.
MAX_GRAM_ROWS = 6000


def inner_products(X: Any, Z: Any) -> np.ndarray:
    if not (sparse.issparse(X) and sparse.issparse(Z)):
        return np.ascontiguousarray(X @ Z.T)
    # In blocks, because a nearly full product is much larger in sparse form.
    products, columns = np.empty((X.shape[0], Z.shape[0])), Z.T.tocsr()
    for start in range(0, X.shape[0], 512):
        products[start : start + 512] = (X[start : start + 512] @ columns).toarray()
    return products


def gram_matrix(X: Any) -> np.ndarray | None:
    return inner_products(X, X) if X.shape[0] <= MAX_GRAM_ROWS else None


def solve(X: Any, y: np.ndarray, C: float, gram: np.ndarray | None) -> SVC:
    if gram is not None:
        # No entry exceeds the diagonal, which spares scanning the matrix for every label.
        assert_all_finite(gram.diagonal(), input_name="the squared length of a row")
        with config_context(assume_finite=True):
            return SVC(C=C, kernel="precomputed", random_state=0).fit(gram, y)
    if sparse.issparse(X):
        X = with_32_bit_indices(X)
    return SVC(C=C, kernel="linear", random_state=0).fit(X, y)


class LinearSVM(BaseLearner):
    """A binary SVM with hinge loss and an unpenalised intercept, as in WEKA's SMO.

    Parameters
    ----------
    C : float
        The weight of the hinge loss.

    Examples
    --------
    >>> LinearSVM().fit([[0], [1], [3], [4]], [0, 0, 1, 1]).predict([[0.5], [5]]).tolist()
    [0, 1]
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _share_between_labels(self, X: Any) -> np.ndarray | None:
        return gram_matrix(check_array(X, **self._feature_checks()))

    def fit(self, X: Any, y: Any, *, _shared: np.ndarray | None = None) -> Self:
        X, y = self._training_data(X, y)
        machine = solve(X, y, self.C, gram_matrix(X) if _shared is None else _shared)
        self.coef_ = dense(machine.dual_coef_) @ X[machine.support_]
        self.intercept_ = machine.intercept_
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        return self._features(X) @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: Any) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
