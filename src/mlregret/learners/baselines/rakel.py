"""Random k-labelsets (Tsoumakas and Vlahavas, ECML 2007)."""

from math import ceil, comb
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

    subsets_: IntMatrix  #: a row of label numbers for each subset
    members_: list[LabelPowerset]  #: the fit on each subset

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
        super().__init__(estimator, loss=loss, validate=validate, random_state=random_state)
        self.k = k
        self.n_models = n_models

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        if self.k < 1:
            raise InputError(f"k must be at least 1, not {self.k}")
        self.subsets_ = self._draw_subsets(Y.shape[1])
        self.members_ = []
        for subset in self.subsets_:
            member = LabelPowerset(self.estimator).fit(X, Y[:, subset], sample_weight)
            self.members_.append(member)
            progress("fitting label subsets", len(self.members_), len(self.subsets_))

    def _draw_subsets(self, labels: int) -> IntMatrix:
        random = np.random.default_rng(self._seed())
        k = min(self.k, labels)
        wanted = min(self.n_models or 2 * labels, comb(labels, k))
        # The first subsets cover every label. The last of them wraps round to the first labels.
        cover = np.resize(random.permutation(labels), (ceil(labels / k), k))
        subsets = {tuple(sorted(subset)) for subset in cover}
        while len(subsets) < wanted:
            subsets.add(tuple(sorted(random.choice(labels, k, replace=False))))
        return np.array(sorted(subsets))

    def _has_probabilities(self) -> bool:
        return True

    def _estimate(self, X: Features) -> Estimate:
        voters = np.bincount(self.subsets_.ravel())
        votes = np.zeros((row_count(X), len(voters)))
        summed_marginals = np.zeros_like(votes)
        for subset, member in zip(self.subsets_, self.members_, strict=True):
            estimate: Any = member.estimate(X)
            marginals = member.marginals_of(estimate)
            votes[:, subset] += estimate.predicted
            summed_marginals[:, subset] += estimate.predicted if marginals is None else marginals
        return Estimate(
            predicted=(2 * votes > voters).astype(np.int8),
            marginals=np.minimum(summed_marginals / voters, 1),
        )
