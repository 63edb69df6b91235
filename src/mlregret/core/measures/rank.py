"""Misordered pairs of a relevant and an irrelevant label."""

from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, IntMatrix, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.by_size import marginals_per_pair
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures.base import Loss
from mlregret.core.measures.search import MAX_SEARCHED_LABELS
from mlregret.core.ties import ranks


class Ranking(Loss):
    """A measure of scores, which the marginals minimise or stand in for."""

    takes = "scores"

    def decode(self, estimate: Estimate, search: str = "all") -> FloatMatrix:
        """Return the method's own marginals or scores, where it has no more to say than those."""
        if estimate.probabilities is None and not estimate.is_conditioned:
            if estimate.marginals is not None:
                return estimate.marginals
            if estimate.scores is not None:
                return estimate.scores
        return super().decode(estimate, search)

    def best(self, distribution: Distribution) -> LabelMatrix:
        """Score each label by its probability."""
        return distribution.marginals()


class Rank(Ranking):
    """The number of a row's pairs of a relevant and an irrelevant label that are misordered."""

    marginals_suffice = True

    def best(self, distribution: Distribution) -> LabelMatrix:
        """Score the labels from 0 for the least probable to m - 1 for the most probable."""
        return ranks(distribution.marginals())


class NormalizedRank(Ranking):
    """The share of a row's pairs of a relevant and an irrelevant label that are misordered."""

    def best(self, distribution: Distribution) -> LabelMatrix:
        """Rank by marginals that weigh each label set by 1 / its pairs, as the loss does."""
        if distribution.is_conditioned and distribution.labels <= MAX_SEARCHED_LABELS:
            # Under rules `marginals_per_pair` is exact only for a table that lists every set.
            blocks = distribution.blocks(cells_per_row=2**distribution.labels)
            tables = (Distribution(block.support, block.table) for block in blocks)
            return np.vstack([self.best(table) for table in tables])
        return np.vstack([ranks(marginals_per_pair(block)) for block in distribution.blocks()])


class Standings(NamedTuple):
    """Where each label stands in its row. Each matrix has the labels in order of falling score."""

    truth: LabelMatrix
    higher: IntMatrix  #: how many labels score higher than this one
    as_high: IntMatrix  #: how many score at least as high, itself included
    relevant_higher: FloatMatrix  #: how many of the `higher` are relevant
    relevant_as_high: FloatMatrix  #: how many of the `as_high` are relevant


def standings(truth: LabelMatrix, scores: FloatMatrix) -> Standings:
    """Sort each row's labels by falling score, and count those that stand before each."""
    order = (-scores).argsort(axis=1)
    truth = np.take_along_axis(truth, order, axis=1)
    scores = np.take_along_axis(scores, order, axis=1)
    rows, labels = truth.shape
    # Place i is the gap before the i-th label. It is an edge unless it lies within a tie.
    places = np.arange(labels + 1)
    is_edge = np.ones((rows, labels + 1), dtype=bool)
    is_edge[:, 1:-1] = scores[:, 1:] != scores[:, :-1]
    last_edge = np.maximum.accumulate(np.where(is_edge, places, 0), axis=1)
    edges_from_end = np.where(is_edge, places, labels)[:, ::-1]
    next_edge = np.minimum.accumulate(edges_from_end, axis=1)[:, ::-1]
    higher = last_edge[:, :-1]
    as_high = next_edge[:, 1:]
    relevant_before = np.column_stack([np.zeros(rows), truth.cumsum(axis=1)])
    return Standings(
        truth=truth,
        higher=higher,
        as_high=as_high,
        relevant_higher=np.take_along_axis(relevant_before, higher, axis=1),
        relevant_as_high=np.take_along_axis(relevant_before, as_high, axis=1),
    )


def _misordered_pairs(truth: LabelMatrix, scores: FloatMatrix, tie: float = 0.5) -> FloatVector:
    ranked = standings(truth, scores)
    irrelevant_higher = ranked.higher - ranked.relevant_higher
    irrelevant_as_high = ranked.as_high - ranked.relevant_as_high
    misordered = (1 - tie) * irrelevant_higher + tie * irrelevant_as_high
    return (ranked.truth * misordered).sum(axis=1)


def _share_of_misordered_pairs(truth: LabelMatrix, scores: FloatMatrix) -> FloatVector:
    pairs = truth.sum(axis=1) * (1 - truth).sum(axis=1)
    return _misordered_pairs(truth, scores, tie=1) / np.maximum(pairs, 1)


#: The number of such pairs. A tie counts a half.
rank = Rank(
    "rank", _misordered_pairs, _binary_prediction=False, title="rank loss", on_known_part=True
)
#: Their share, with a tie counted whole: scikit-learn's `label_ranking_loss`.
normalized_rank = NormalizedRank(
    "normalized_rank",
    _share_of_misordered_pairs,
    _binary_prediction=False,
    title="normalised rank loss",
    on_known_part=True,
)
