"""Classifier chains (Read, Pfahringer, Holmes, Frank, ECML 2009), alone and in an ensemble.

scikit-learn's chain could be saved only as a pickle, and refuses a constant label.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from mlregret.core.arrays import Features, FloatMatrix, IntMatrix, LabelMatrix, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels
from mlregret.core.measures import LossLike
from mlregret.core.messages import progress
from mlregret.learners.base import LearnerWrapper
from mlregret.learners.chain.prefix_tree import ChainModel, with_labels
from mlregret.learners.delegation import output_of, probability_of_one, score_of_one
from mlregret.learners.fixed_answers import own_choice
from mlregret.learners.inputs import Groups, Weights
from mlregret.learners.saving.stored import stored

_BLOCK_ROWS = 4096  # rows that follow the chain together


@stored("classifier_chain")
class ClassifierChain(ChainModel):
    """Each label is predicted from the features and the predictions for the labels before it.

    That is its prediction under Hamming loss and subset 0/1 loss. Other losses take each
    classifier's probability along the way for a marginal, as scikit-learn's chain does.
    It has the parameters of `BinaryRelevance`, except `n_jobs`.
    """

    _fixed_answers = {"hamming": own_choice, "subset": own_choice}

    def _estimate(self, X: Features) -> Estimate:
        if self._has_probabilities():
            predicted, marginals = self._follow(X, probability_of_one)
            return Estimate(predicted=predicted, marginals=marginals)
        if hasattr(self.estimator, "decision_function"):
            predicted, scores = self._follow(X, partial(score_of_one, certain=self.certain_score_))
            return Estimate(predicted=predicted, scores=scores)
        predicted, _ = self._follow(X, confidence=None)
        return Estimate(predicted=predicted)

    def _follow(self, X: Features, confidence: Callable | None) -> tuple[LabelMatrix, FloatMatrix]:
        """Predict the labels in turn. Also return each classifier's `confidence` along the way."""
        all_labels = []
        all_confidences = []
        for block in self._blocks(X, _BLOCK_ROWS):
            labels = np.zeros((block.shape[0], len(self.estimators_)))
            confidences = np.zeros_like(labels)
            for label, classifier in enumerate(self.estimators_):
                inputs = with_labels(block, labels[:, :label])
                labels[:, label] = output_of(classifier, "predict", inputs)
                if confidence:
                    confidences[:, label] = confidence(classifier, inputs)
            all_labels.append(labels)
            all_confidences.append(confidences)
        return as_labels(np.vstack(all_labels), "the prediction"), np.vstack(all_confidences)


@stored("chain_ensemble", "orders_", "chains_")
class ChainEnsemble(LearnerWrapper):
    """Chains in random label orders, each fitted on all rows.

    The marginals are the mean of their probabilities or, without any, of their predictions.

    Parameters
    ----------
    estimator : binary classifier
    n_chains : int
    loss, validate : as in `BinaryRelevance`
    random_state : int, RandomState or None
        Draws the orders, and any validation rows.
    """

    orders_: IntMatrix  #: for each chain, the labels in the order that it takes them
    chains_: list[ClassifierChain]  #: the fit for each order

    def __init__(
        self,
        estimator: BaseEstimator,
        n_chains: int = 10,
        loss: LossLike = "hamming",
        validate: bool = False,
        random_state: Seed = None,
    ) -> None:
        super().__init__(estimator, loss=loss, validate=validate, random_state=random_state)
        self.n_chains = n_chains

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        if self.n_chains < 1:
            raise InputError(f"n_chains must be at least 1, not {self.n_chains}")
        random = np.random.default_rng(self._seed())
        self.orders_ = np.array([random.permutation(Y.shape[1]) for _ in range(self.n_chains)])
        self.chains_ = []
        for order in self.orders_:
            chain = ClassifierChain(self.estimator, random_state=0)
            self.chains_.append(chain.fit(X, Y[:, order], sample_weight))
            progress("fitting chains", len(self.chains_), self.n_chains)

    def _has_probabilities(self) -> bool:
        return True

    def _estimate(self, X: Features) -> Estimate:
        total: Any = 0.0
        for order, chain in zip(self.orders_, self.chains_, strict=True):
            values = chain.predict_proba(X) if chain._has_probabilities() else chain.predict(X)
            total = total + values[:, order.argsort()]
        return Estimate(marginals=total / len(self.chains_))
