"""Probabilistic classifier chains (Dembczyński, Cheng, Hüllermeier, ICML 2010)."""

from typing import Any

import numpy as np

from mlregret.core.estimate import Estimate
from mlregret.core.measures import Loss, LossLike
from mlregret.learners.base import is_one_of, require_probabilities
from mlregret.learners.chain.prefix_tree import ChainModel, as_estimate


class ProbabilisticClassifierChain(ChainModel):
    """The joint distribution by the product rule, with one classifier per label.

    The joint mode is found by exact search. Other losses are decoded from the exact distribution
    up to 10 labels, and from 1000 samples per instance above that.

    Parameters
    ----------
    estimator : binary classifier with `predict_proba`
    loss : name, Loss or function
        What `predict` minimises unless told otherwise.
    search : {"all", "support"}
        As in `LabelSetDistribution.optimal_prediction`.
    random_state : int, RandomState or None
        Draws the samples, which are fixed by the fit, and any validation rows.
    validate, n_jobs : as in `BinaryRelevance`

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> Y = [[0, 0]] * 4 + [[0, 1]] * 3 + [[1, 1]] * 3
    >>> chain = ProbabilisticClassifierChain(DecisionTreeClassifier()).fit([[0]] * 10, Y)
    >>> chain.predict([[0]]).tolist(), chain.predict([[0]], loss="hamming").tolist()
    ([[0, 0]], [[0, 1]])
    """

    def __init__(
        self,
        estimator: Any,
        loss: LossLike = "subset",
        search: str = "all",
        random_state: Any = None,
        validate: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(estimator, loss, validate, random_state)
        self.search = search
        self.n_jobs = n_jobs

    def _fit(self, X: Any, Y: np.ndarray, sample_weight: Any, groups: Any) -> None:
        require_probabilities(self.estimator, "A probabilistic classifier chain")
        super()._fit(X, Y, sample_weight, groups)

    def _estimate(self, X: Any) -> Estimate:
        modes, leaves = [], []
        for block in self._blocks(X):
            modes.append(self._search(block))
            leaves.append(self._leaves(block, modes[-1]))
        return as_estimate(leaves, np.vstack(modes))

    def _predictive(self, X: Any) -> Estimate:
        blocks = self._blocks(self._features(X))
        return self._completed(as_estimate([self._leaves(block, None) for block in blocks]))

    def _keeps_choice(self, loss: Loss) -> bool:
        return is_one_of(loss, ("subset",))

    def _choose(self, X: Any) -> np.ndarray:
        return np.vstack([self._search(block) for block in self._blocks(X)])
