"""From the members' outputs for a label to its log odds, by logistic regression."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np
from scipy.special import logit
from scipy.stats import rankdata

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, LabelMatrix
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.label_weights import (
    Cells,
    Prior,
    Quadratic,
    own_weights,
    shared_weights,
)
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

#: No label is surer than this, so that every label set keeps some probability.
MAX_LOG_ODDS = 15
_MAX_OUTPUT = 8  # of a member, on either side of 0; a few huge ones would swamp the others
# The features are: 1, the label's prior log odds and two summaries of the row; three of the
# label's standing in the row; and then two for each output of a member.
_STANDING = slice(4, 7)
_FIRST_OF_MEMBERS = 7
# The prior precision of a shared weight, on standardised features:
_PENALTY = 0.3
_STANDING_PENALTY = 30  # it takes many rows to learn what standing is worth
# The plain model, which is the first member alone:
_PLAIN_SLOPE = 1.6  # its log odds per margin
_PLAIN_SHARE = 0.75  # its largest share of the result
_CLEAR_GAIN = 12  # the gain in log-likelihood over it at which that share is halved
_BLOCK_CELLS = 200_000  # rows times labels whose features are made at once, which bounds the memory


@stored("joint_label_layer", "prior", "weights", "max_log_odds", "max_output", "sees_standing")
class LabelLayer:
    """Weighs the members' outputs into log odds for each label, by logistic regression.

    The labels share weights, and each departs from them as far as its own rows warrant.
    """

    prior: FloatVector  #: the log odds of each label's frequency in training
    weights: FloatMatrix  #: labels by features
    max_log_odds: float  #: the bound on the result, on either side of 0
    max_output: float  #: the bound on a member's output, likewise
    sees_standing: bool  #: whether a label's rank in its row is a feature; not in older models
    shared: Quadratic  #: the shared weights, and the fit's objective around them; it is not saved

    def fit(
        self, evidence: Evidence, Y: LabelMatrix, weights: FloatVector, prior: FloatVector
    ) -> Self:
        """Fit on held-out evidence. `prior` is each label's frequency in all training rows."""
        self.prior = logit(prior).astype(np.float32)
        self.max_log_odds = MAX_LOG_ODDS
        self.max_output = _MAX_OUTPUT
        self.sees_standing = True
        self._fit_weights(evidence, Y, weights)
        if evidence.margins:
            self._lean_on_first_member(evidence, Y, weights)
        return self

    def _fit_weights(self, evidence: Evidence, Y: LabelMatrix, weights: FloatVector) -> None:
        rows, labels = Y.shape
        width = _FIRST_OF_MEMBERS + 2 * (len(evidence.margins) + len(evidence.shares))
        features = np.empty((labels, width, rows), np.float32)

        def fill(block: slice) -> None:
            for place, feature in enumerate(self._features(evidence.take(block))):
                features[:, place, block] = np.broadcast_to(feature, Y[block].shape).T

        list(in_threads("weighing the members", fill, _blocks(rows, labels)))
        centre, scale = _standardise(features)
        truth = np.ascontiguousarray(Y.T, np.float32)
        cells = Cells(
            features=features,
            truth=np.nan_to_num(truth),
            weights=weights.astype(np.float32) * ~np.isnan(truth),
        )
        prior = Prior(
            mean=np.r_[centre[1], np.zeros(width - 1)],
            precision=np.full(width, _PENALTY),
            is_of_member=np.arange(width) >= _FIRST_OF_MEMBERS - 1,  # the rank is the first one's
        )
        prior.precision[_STANDING] = _STANDING_PENALTY
        # Start from the weights that give each label its frequency, which is feature 1.
        start = prior.mean.copy()
        start[1] = scale[1]
        self.shared = shared_weights(cells, prior, start)
        self.weights = own_weights(cells, self.shared.weights, prior.is_of_member) / scale
        self.weights[:, 0] -= self.weights @ centre

    def _lean_on_first_member(
        self, evidence: Evidence, Y: LabelMatrix, weights: FloatVector
    ) -> None:
        """Move towards the first member's margins alone, unless the rows clearly say otherwise.

        A few rows cannot weigh the members, and held-out outputs then understate their worth.
        """
        first_margins = next(iter(evidence.margins.values()))
        plain = log_likelihoods(_PLAIN_SLOPE * np.nan_to_num(first_margins), Y)
        fitted = log_likelihoods(self.log_odds(evidence), Y)
        gain = float(weights @ (fitted - plain))
        share = _PLAIN_SHARE / (1 + (max(gain, 0) / _CLEAR_GAIN) ** 4)
        self.weights *= 1 - share
        self.weights[:, _FIRST_OF_MEMBERS] += share * _PLAIN_SLOPE

    def log_odds(self, evidence: Evidence) -> FloatMatrix:
        """Return each row's log odds for each label."""
        rows, labels = next(chain(evidence.margins.values(), evidence.shares.values())).shape
        return np.vstack([self._log_odds(evidence.take(block)) for block in _blocks(rows, labels)])

    def _log_odds(self, evidence: Evidence) -> FloatMatrix:
        pairs = zip(self._features(evidence), self.weights.T, strict=True)
        total = sum(np.asarray(feature, np.float32) * weights for feature, weights in pairs)
        return np.clip(total, -self.max_log_odds, self.max_log_odds)

    def loss_with(self, heard: Sequence[int], outputs: Sequence[Evidence]) -> float:
        """Return about what the log loss of the fitted rows would be with only some of the members.

        The fit had all these `outputs`, pooled, and `heard` are places among them.
        """
        is_used = [True] * _FIRST_OF_MEMBERS
        for place, output in enumerate(outputs):
            is_used += [place in heard] * 2 * len(output.margins)
        for place, output in enumerate(outputs):
            is_used += [place in heard] * 2 * len(output.shares)
        return -self.shared.best_value(np.array(is_used))

    def _features(self, evidence: Evidence) -> Iterator[float | FloatArray]:
        """Yield each feature, as what broadcasts to rows by labels."""
        mean_share = evidence.mean_share()
        yield 1
        yield self.prior
        yield mean_share.max(axis=1, keepdims=True)
        yield np.log(mean_share.sum(axis=1, keepdims=True) + 0.5)

        if self.sees_standing:
            first = next(iter(evidence.margins.values()), 2 * mean_share - 1)
            log_rank = np.log(rankdata(-first, axis=1), dtype=np.float32)
            commonness = self.prior - self.prior.mean()
            # The same margin, or rank, means more for a rare label than for a common one.
            yield commonness * first
            yield commonness * log_rank
            yield -log_rank

        # An output gives two features, so that its link can bend. Where a member is silent, the
        # mean of the others speaks for it.
        for margins in evidence.margins.values():
            margins = np.where(np.isnan(margins), 2 * mean_share - 1, margins)
            yield margins.clip(-self.max_output, self.max_output)
            yield margins.clip(-1, 1)
        for shares in evidence.shares.values():
            shares = np.where(np.isnan(shares), mean_share, shares)
            bounded = shares.clip(0, 1)
            yield shares.clip(-self.max_output, self.max_output)
            yield np.log((bounded + 0.01) / (1.01 - bounded))


def log_likelihoods(odds: FloatMatrix, Y: LabelMatrix) -> FloatVector:
    """Return the log probability of each row's known labels, taken as independent."""
    odds_against_truth = np.where(Y, -odds, odds)
    return -np.logaddexp(0, odds_against_truth).sum(axis=1, where=~np.isnan(Y))


def _blocks(rows: int, labels: int) -> list[slice]:
    step = max(1, _BLOCK_CELLS // labels)
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]


def _standardise(features: FloatArray) -> tuple[FloatVector, FloatVector]:
    """Centre and scale labels by features by rows, in place. Return the centres and scales."""
    labels, _, rows = features.shape
    centre = features.mean(axis=(0, 2), dtype=float).astype(np.float32)
    centre[0] = 0  # the constant stays 1
    features -= centre[:, None]
    squares = np.einsum("jkn,jkn->jk", features, features).sum(axis=0)
    scale = np.maximum(np.sqrt(squares / (labels * rows)), 0.05)
    features /= scale[:, None]
    return centre, scale
