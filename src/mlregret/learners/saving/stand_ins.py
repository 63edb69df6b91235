"""Stand-ins for fitted scikit-learn classifiers. They keep a saved model free of pickles."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_array
from sklearn.utils.extmath import safe_sparse_dot, softmax

from mlregret.core.arrays import Features, FloatArray, FloatMatrix, FloatVector
from mlregret.learners.inputs import Classes, row_count
from mlregret.learners.saving.stored import stored


@stored("fitted_logistic", "classes_", "coef_", "intercept_")
@dataclass
class FittedLogistic:
    classes_: Classes
    coef_: FloatMatrix  #: classes by features; one row for two classes
    intercept_: FloatVector

    def decision_function(self, X: Features) -> FloatArray:
        X = check_array(X, accept_sparse="csr")
        scores = safe_sparse_dot(X, self.coef_.T, dense_output=True) + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Features) -> FloatMatrix:
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return softmax(scores)
        return np.column_stack([1 - expit(scores), expit(scores)])

    def predict(self, X: Features) -> Classes:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]


@stored("fitted_prior", "classes_", "class_prior_")
@dataclass
class FittedPrior:
    classes_: Classes
    class_prior_: FloatVector

    def predict_proba(self, X: Features) -> FloatMatrix:
        return np.tile(self.class_prior_, (row_count(X), 1))

    def predict(self, X: Features) -> Classes:
        return np.full(row_count(X), self.classes_[self.class_prior_.argmax()])


def stand_in_for(value: Any) -> Any:
    """Return a stand-in with the same predictions if there is one, and otherwise `value`."""
    if type(value) is LogisticRegression and hasattr(value, "coef_"):
        return FittedLogistic(value.classes_, value.coef_, value.intercept_)
    fitted = type(value) is DummyClassifier and getattr(value, "n_outputs_", None) == 1
    if fitted and value.strategy == "prior":
        return FittedPrior(value.classes_, value.class_prior_)
    return value
