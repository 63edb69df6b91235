"""Binary relevance, on scikit-multilearn's transformation."""

from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from skmultilearn import problem_transform

from mlregret.learners.base import MultiLabelClassifier, fit_unless_constant, probability_of_one


class BinaryRelevance(MultiLabelClassifier):
    """One classifier per label, which suits Hamming loss.

    A label that is constant in training is predicted as that constant.

    Parameters
    ----------
    estimator : binary classifier

    Attributes
    ----------
    estimators_ : list of fitted classifiers, one per label

    Examples
    --------
    >>> from mlregret import LinearSVM
    >>> X, Y = [[0], [1], [3], [4]], [[0, 1], [0, 1], [1, 1], [1, 1]]
    >>> BinaryRelevance(LinearSVM()).fit(X, Y).predict([[0], [5]]).tolist()
    [[0, 1], [1, 1]]
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        X, Y = self._training_data(X, y)
        # Our learners offer the part of a fit that is the same for every label.
        share = getattr(self.estimator, "_share_between_labels", None)
        fit_parameters = {"_shared": share(X)} if share else {}
        transformation = _Transformation(_LabelFit(self.estimator)).fit((X, fit_parameters), Y)
        self.estimators_ = [label_fit.fitted for label_fit in transformation.classifiers_]
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._features(X)
        return np.column_stack([fitted.predict(X) for fitted in self.estimators_]).astype(int)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's probability of being 1."""
        X = self._features(X)
        return np.column_stack([probability_of_one(fitted, X) for fitted in self.estimators_])


class _Transformation(problem_transform.BinaryRelevance):
    def _ensure_input_format(self, X: Any, *_: Any, **__: Any) -> Any:
        # The original copies X to CSR and back for every label, and refuses `csr_array`.
        return X


class _LabelFit:
    """What the transformation copies and fits for each label."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, inputs: tuple[Any, dict[str, Any]], y: np.ndarray) -> None:
        X, fit_parameters = inputs
        self.fitted = fit_unless_constant(self.estimator, X, y, **fit_parameters)
