"""Probabilistic classifier chains (Dembczyński, Cheng, Hüllermeier, ICML 2010)."""

from typing import Any

import numpy as np

from mlregret import losses
from mlregret.core.distribution import LabelSetDistribution
from mlregret.learners.chain.prefix_tree import ChainModel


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
        Draws the samples.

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
        loss: losses.LossLike = "subset",
        search: str = "all",
        random_state: Any = None,
    ) -> None:
        super().__init__(estimator, random_state)
        self.loss = loss
        self.search = search

    def predict(self, X: Any, loss: losses.LossLike | None = None) -> np.ndarray:
        """The prediction of least estimated risk under `loss`."""
        loss = losses.resolve(self.loss if loss is None else loss)
        if loss is losses.subset:
            return self._joint_mode(X)
        label_sets, probabilities = self._label_set_probabilities(X)
        blocks = LabelSetDistribution._from_sparse(label_sets, probabilities)
        return np.vstack([block.optimal_prediction(loss, self.search) for block in blocks])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's probability of being 1."""
        label_sets, probabilities = self._label_set_probabilities(X)
        return probabilities @ label_sets

    def predict_distribution(self, X: Any) -> LabelSetDistribution:
        """The distributions, over every label set that any of these instances reaches."""
        label_sets, probabilities = self._label_set_probabilities(X)
        return LabelSetDistribution(label_sets, probabilities.toarray())
