"""Random k-labelsets (Tsoumakas and Vlahavas, ECML 2007)."""

from math import comb
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from mlregret.core.arrays import Features, IntMatrix, LabelMatrix, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.measures import LossLike
from mlregret.core.messages import progress
from mlregret.learners.base import LearnerWrapper
from mlregret.learners.baselines.powerset import LabelPowerset
from mlregret.learners.fixed_answers import own_choice
from mlregret.learners.inputs import Groups, Weights, row_count
from mlregret.learners.saving.stored import stored


@stored("rakel", "subsets_", "members_")
class RAkEL(LearnerWrapper):
    """Label powerset on small, overlapping subsets of the labels.

    Under Hamming loss and subset 0/1 loss a label needs more than half of its members' votes.
    Other losses use the mean of their marginals or, without any, the share of votes.

    Parameters
    ----------
    estimator : multi-class classifier
    k : int
        The labels in each subset.
    n_models : int or None
        How many distinct subsets; by default twice the labels. Every label is in at least one.
    loss, validate : as in `BinaryRelevance`
    random_state : int, RandomState or None
        Draws the subsets, and any validation rows.
    """

    _fixed_answers = {"hamming": own_choice, "subset": own_choice}

    def __init__(
        self,
        estimator: BaseEstimator,
        k: int = 3,
        n_models: int | None = None,
        loss: LossLike = "hamming",
        validate: bool = False,
        random_state: Seed = None,
    ) -> None:
        super().__init__(estimator, loss, validate, random_state)
        self.k = k
        self.n_models = n_models

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        if self.k < 1:
            raise InputError(f"k must be at least 1, not {self.k}")
        self.subsets_ = self._draw_subsets(Y.shape[1])
        self.members_ = []
        for subset in self.subsets_:
            self.members_.append(LabelPowerset(self.estimator).fit(X, Y[:, subset], sample_weight))
            progress("fitting label subsets", len(self.members_), len(self.subsets_))

    def _draw_subsets(self, labels: int) -> IntMatrix:
        random = np.random.default_rng(self._seed())
        k = min(self.k, labels)
        cover = np.resize(random.permutation(labels), (-(-labels // k), k))
        subsets = {tuple(sorted(subset)) for subset in cover}
        while len(subsets) < min(self.n_models or 2 * labels, comb(labels, k)):
            subsets.add(tuple(sorted(random.choice(labels, k, replace=False))))
        return np.array(sorted(subsets))

    def _has_probabilities(self) -> bool:
        return True

    def _estimate(self, X: Features) -> Estimate:
        voters = np.bincount(self.subsets_.ravel())
        votes, totals = np.zeros((2, row_count(X), len(voters)))
        for subset, member in zip(self.subsets_, self.members_, strict=True):
            estimate: Any = member.estimate(X)
            marginals = member.marginals_of(estimate)
            votes[:, subset] += estimate.predicted
            totals[:, subset] += estimate.predicted if marginals is None else marginals
        predicted = (2 * votes > voters).astype(np.int8)
        return Estimate(predicted, marginals=np.minimum(totals / voters, 1))
