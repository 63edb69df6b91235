"""LP+: label powerset probabilities, shrunk and decoded for any loss."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.model_selection import train_test_split

from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.errors import InputError
from mlregret.core.shrinkage import best_alpha, shrink
from mlregret.learners.base import MultiLabelClassifier, require_probabilities
from mlregret.learners.powerset import LabelPowerset
from mlregret.losses import LossLike, resolve


class LPPlus(MultiLabelClassifier):
    """The paper's LP+ (section 4.1). One fit predicts for any loss.

    Parameters
    ----------
    estimator : multi-class classifier with `predict_proba`
    alpha : float in [0, 1], or "search"
        The weight of the classifier's probabilities against the training frequencies. "search"
        holds out a third of the training rows, picks each loss's alpha there in steps of 0.05,
        and refits on all rows.
    loss : name, Loss or function
        What `predict` minimises unless told otherwise.
    search : {"all", "support"}
        As in `LabelSetDistribution.optimal_prediction`.
    random_state : int, RandomState or None
        Draws the validation rows.

    Attributes
    ----------
    alpha_ : the alpha used for `loss`

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> Y = [[0, 0]] * 4 + [[0, 1]] * 3 + [[1, 1]] * 3
    >>> model = LPPlus(DummyClassifier()).fit([[0]] * 10, Y)
    >>> model.predict([[0]], loss="hamming").tolist(), model.predict([[0]], loss="subset").tolist()
    ([[0, 1]], [[0, 0]])
    """

    def __init__(
        self,
        estimator: Any,
        alpha: float | str = 0.95,
        loss: LossLike = "hamming",
        search: str = "all",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.alpha = alpha
        self.loss = loss
        self.search = search
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if self.alpha != "search" and not (isinstance(self.alpha, Real) and 0 <= self.alpha <= 1):
            raise InputError(f"alpha must be in [0, 1] or 'search', not {self.alpha!r}")
        require_probabilities(self.estimator, "LP+")
        resolve(self.loss)
        X, Y = self._training_data(X, y)
        if self.alpha == "search":
            X_kept, X_held, Y_kept, Y_held = train_test_split(
                X, Y, test_size=1 / 3, random_state=self.random_state
            )
            inner = LabelPowerset(self.estimator).fit(X_kept, Y_kept)
            held = inner._set_probabilities(X_held)
            self._validation = inner.label_sets_, held, inner.frequencies_, Y_held
        self._powerset = LabelPowerset(self.estimator).fit(X, Y)
        self.alpha_ = self._alpha_for(self.loss)
        return self

    def predict(self, X: Any, loss: LossLike | None = None) -> np.ndarray:
        """The prediction of least estimated risk under `loss`."""
        distribution = self.predict_distribution(X, loss)
        return distribution.optimal_prediction(self.loss if loss is None else loss, self.search)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's probability of being 1."""
        return self.predict_distribution(X).marginals()

    def predict_distribution(self, X: Any, loss: LossLike | None = None) -> LabelSetDistribution:
        """The shrunk distributions. `loss` matters only where alpha is searched."""
        X = self._features(X)
        alpha = self.alpha_ if loss is None else self._alpha_for(loss)
        powerset = self._powerset
        probabilities = shrink(powerset._set_probabilities(X), powerset.frequencies_, alpha)
        return LabelSetDistribution(powerset.label_sets_, probabilities)

    def _alpha_for(self, loss: LossLike) -> float:
        if self.alpha == "search":
            return best_alpha(*self._validation, loss, self.search)
        return float(self.alpha)
