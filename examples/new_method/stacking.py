from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression

from mlregret import BinaryRelevance


class StackedForest(BaseEstimator):
    """A logistic regression per label, on a forest's out-of-bag votes for all the labels."""

    def __init__(self, C: float = 10, random_state: int | None = None) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: ArrayLike, Y: np.ndarray) -> Self:
        self.forest_ = ExtraTreesRegressor(max_features=0.3, bootstrap=True, oob_score=True)
        self.forest_.set_params(random_state=self.random_state).fit(X, Y)
        self.stack_ = BinaryRelevance(LogisticRegression(C=self.C, max_iter=1000))
        self.stack_.fit(self.forest_.oob_prediction_, Y)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return self.stack_.predict_proba(self.forest_.predict(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return (self.predict_proba(X) > 0.5).astype(int)
