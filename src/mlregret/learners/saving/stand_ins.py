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
    """Predicts as a fitted `LogisticRegression` does, from its weights alone."""

    classes_: Classes  #: sorted
    coef_: FloatMatrix  #: classes by features; one row for two classes
    intercept_: FloatVector  #: one for each row of `coef_`

    def decision_function(self, X: Features) -> FloatArray:
        """Return each class's score or, of two classes, the second one's log odds."""
        X = check_array(X, accept_sparse="csr")
        scores = safe_sparse_dot(X, self.coef_.T, dense_output=True) + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Features) -> FloatMatrix:
        """Return each class's probability, as rows by classes."""
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return softmax(scores)
        return np.column_stack([1 - expit(scores), expit(scores)])

    def predict(self, X: Features) -> Classes:
        """Return each row's likeliest class."""
        scores = self.decision_function(X)
        positions = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return self.classes_[positions]


@stored("fitted_prior", "classes_", "class_prior_")
@dataclass
class FittedPrior:
    """Predicts as a fitted `DummyClassifier` does, from the classes' frequencies alone."""

    classes_: Classes  #: sorted
    class_prior_: FloatVector  #: each one's share of the training rows

    def predict_proba(self, X: Features) -> FloatMatrix:
        """Return the classes' frequencies, once for each row."""
        return np.tile(self.class_prior_, (row_count(X), 1))

    def predict(self, X: Features) -> Classes:
        """Return the commonest class, once for each row."""
        return np.full(row_count(X), self.classes_[self.class_prior_.argmax()])


def stand_in_for(value: Any) -> Any:
    """Return a stand-in with the same predictions if there is one, and otherwise `value`."""
    if type(value) is LogisticRegression and hasattr(value, "coef_"):
        return FittedLogistic(value.classes_, value.coef_, value.intercept_)
    is_fitted_dummy = type(value) is DummyClassifier and getattr(value, "n_outputs_", None) == 1
    if is_fitted_dummy and value.strategy == "prior":
        return FittedPrior(value.classes_, value.class_prior_)
    return value
