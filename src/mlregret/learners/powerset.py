"""Label powerset, on scikit-multilearn's transformation."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from skmultilearn import problem_transform

from mlregret.learners.base import MultiLabelClassifier, fit_unless_constant


def _has_probabilities(model: "LabelPowerset") -> bool:
    return hasattr(model.estimator, "predict_proba")


class LabelPowerset(MultiLabelClassifier):
    """One class per label set seen in training, which suits subset 0/1 loss.

    Parameters
    ----------
    estimator : multi-class classifier

    Attributes
    ----------
    estimator_ : the fitted classifier; its class k is `label_sets_[k]`
    label_sets_ : array of shape (label sets, labels), in lexicographic order
    frequencies_ : each label set's share of the training rows

    Examples
    --------
    >>> from mlregret import PairwiseSVM
    >>> X, Y = [[0], [1], [3], [4]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> LabelPowerset(PairwiseSVM()).fit(X, Y).predict([[0], [5]]).tolist()
    [[0, 1], [1, 0]]
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        X, Y = self._training_data(X, y)
        # The transformation numbers label sets as it meets them. Sorted rows make the numbers,
        # and so the ties, independent of row order. Being dense, they store no zeros.
        order = np.lexsort(Y.T[::-1])
        transformation = problem_transform.LabelPowerset()
        classes = np.empty(len(Y), dtype=int)
        classes[order] = transformation.transform(Y[order])
        self.frequencies_ = np.bincount(classes) / len(Y)
        numbers = np.arange(len(self.frequencies_))
        self.label_sets_ = transformation.inverse_transform(numbers).toarray().astype(np.int8)
        with warnings.catch_warnings():
            # Many rare classes are normal here, and no sign of a regression target.
            warnings.filterwarnings("ignore", "The number of unique classes")
            self.estimator_ = fit_unless_constant(self.estimator, X, classes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._features(X)
        return self.label_sets_[self.estimator_.predict(X)].astype(int)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's probability of being 1."""
        return self._set_probabilities(X) @ self.label_sets_

    def _set_probabilities(self, X: Any) -> np.ndarray:
        X = self._features(X)
        return np.asarray(self.estimator_.predict_proba(X), dtype=float)
