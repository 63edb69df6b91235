"""Probabilistic classifier chains (Dembczyński, Cheng, Hüllermeier, ICML 2010)."""

import numpy as np
from sklearn.base import BaseEstimator

from mlregret.core.arrays import Features, LabelMatrix, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import LossLike
from mlregret.learners.chain.prefix_tree import ChainModel, as_estimate
from mlregret.learners.fixed_answers import own_choice
from mlregret.learners.saving.stored import stored


@stored("probabilistic_chain")
class ProbabilisticClassifierChain(ChainModel):
    """The joint distribution by the product rule, with one classifier per label.

    The joint mode is found by exact search. Other losses are decoded from the exact distribution
    up to 10 labels, and from 1000 samples per instance above that.

    Parameters
    ----------
    estimator : binary classifier
        The learner, which needs `predict_proba`. A Pipeline gets the earlier labels at its last
        step.
    search : {"all", "support"}
        As in `LabelSetDistribution.optimal_prediction`.
    random_state : int, RandomState or None
        Draws the samples, which are fixed by the fit, and any validation rows.
    loss, validate, n_jobs
        As in `BinaryRelevance`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> Y = [[0, 0]] * 4 + [[0, 1]] * 3 + [[1, 1]] * 3
    >>> chain = ProbabilisticClassifierChain(DecisionTreeClassifier()).fit([[0]] * 10, Y)
    >>> chain.predict([[0]]).tolist(), chain.predict([[0]], loss="hamming").tolist()
    ([[0, 0]], [[0, 1]])
    """

    _fixed_answers = {"subset": own_choice}
    _needs_probabilities = True

    def __init__(
        self,
        estimator: BaseEstimator,
        loss: LossLike = "subset",
        search: str = "all",
        random_state: Seed = None,
        validate: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(estimator, loss=loss, validate=validate, random_state=random_state)
        self.search = search
        self.n_jobs = n_jobs

    def _estimate(self, X: Features) -> Estimate:
        modes = []
        leaves = []
        for block in self._blocks(X):
            block_modes = self._search(block)
            modes.append(block_modes)
            leaves.append(self._leaves(block, block_modes))
        return as_estimate(leaves, predicted=np.vstack(modes))

    def _predictive(self, X: Features) -> Estimate:
        blocks = self._blocks(self._features(X))
        leaves = [self._leaves(block, modes=None) for block in blocks]
        return self._completed(as_estimate(leaves))

    def _choose(self, X: Features) -> LabelMatrix:
        return np.vstack([self._search(block) for block in self._blocks(X)])
