"""Misordered pairs of a relevant and an irrelevant label."""

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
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
        return distribution.marginals()


class Rank(Ranking):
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
        return np.vstack([ranks(block.marginals_per_pair()) for block in distribution.blocks()])


def standings(truth: LabelMatrix, scores: FloatMatrix) -> tuple[FloatMatrix, ...]:
    """Sort each row's labels by falling score. Return the truth, how many labels score higher
    and how many at least as high, and how many of each of those are relevant."""
    order = (-scores).argsort(axis=1)
    truth, scores = (np.take_along_axis(matrix, order, axis=1) for matrix in (truth, scores))
    rows, labels = truth.shape
    edges = np.ones((rows, labels + 1), dtype=bool)
    edges[:, 1:-1] = scores[:, 1:] != scores[:, :-1]
    places = np.arange(labels + 1)
    above = np.maximum.accumulate(edges * places, axis=1)[:, :-1]
    level = np.minimum.accumulate(np.where(edges, places, labels)[:, ::-1], axis=1)[:, -2::-1]
    relevant = np.column_stack([np.zeros(rows), truth.cumsum(axis=1)])
    counts = (np.take_along_axis(relevant, place, axis=1) for place in (above, level))
    return truth, above, level, *counts


def _misordered_pairs(truth: LabelMatrix, scores: FloatMatrix, tie: float = 0.5) -> FloatVector:
    truth, above, level, relevant_above, relevant_level = standings(truth, scores)
    wrong = (1 - tie) * (above - relevant_above) + tie * (level - relevant_level)
    return (truth * wrong).sum(axis=1)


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
