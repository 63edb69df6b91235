"""From the members' outputs for a label to its log odds, by logistic regression."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear
from scipy.special import logit

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, LabelMatrix
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.saving.stored import stored

#: No label is surer than this, so that every label set keeps some probability.
MAX_LOG_ODDS = 15
#: The first features: 1, the label's prior log odds, and two of the row as a whole.
_FREE = 4
_SHARED_PENALTY = 0.3
#: Prior variances of a label's departure from the shared weights: of its bias, of each weight
#: relative to its size, and of one factor on all the members.
_OWN_BIAS = 1 / 3
_OWN_WEIGHT = 1 / 15
_OWN_FACTOR = 1 / 30
#: The log odds per margin of a member alone, its largest share, and the gain in log-likelihood
#: over it at which that share is halved.
_PLAIN_SLOPE = 1.6
_PLAIN_SHARE = 0.75
_CLEAR_GAIN = 12
_BLOCK_CELLS = 30_000


class _Rows(NamedTuple):
    features: FloatArray  #: labels by features by rows
    truth: FloatMatrix  #: labels by rows
    weights: FloatMatrix  #: likewise, and 0 where a label is unknown


@stored("joint_label_layer", "prior", "weights", "max_log_odds")
class LabelLayer:
    """The labels share weights, and each departs from them as far as its own rows warrant."""

    def fit(
        self, evidence: Evidence, Y: LabelMatrix, weights: FloatVector, prior: FloatVector
    ) -> Self:
        """Fit on held-out evidence. `prior` is each label's frequency in all training rows."""
        self.prior = logit(prior).astype(np.float32)
        self.max_log_odds = MAX_LOG_ODDS
        features = self._features(evidence)
        centre = features.mean(axis=(0, 2), dtype=float).astype(np.float32)
        centre[0] = 0
        features -= centre[:, None]
        scale = np.sqrt(np.einsum("jkn,jkn->jk", features, features).sum(axis=0) / Y.size)
        scale = np.maximum(scale, 0.05)
        features /= scale[:, None]
        truth = np.ascontiguousarray(Y.T, np.float32)
        rows = _Rows(features, np.nan_to_num(truth), weights.astype(np.float32) * ~np.isnan(truth))
        start = np.zeros(len(scale))
        start[:2] = centre[1], scale[1]  # the prior alone
        self.weights = _own_weights(rows, _shared_weights(rows, start)) / scale
        self.weights[:, 0] -= self.weights @ centre
        if evidence.margins:
            self._lean_on_first_member(evidence, Y, weights)
        return self

    def _lean_on_first_member(
        self, evidence: Evidence, Y: LabelMatrix, weights: FloatVector
    ) -> None:
        """Move towards the first member's margins alone, unless the rows clearly say otherwise.

        A few rows cannot weigh the members, and held-out outputs then understate their worth.
        """
        plain = _PLAIN_SLOPE * np.nan_to_num(next(iter(evidence.margins.values())))
        gain = float(
            weights @ (log_likelihoods(self.log_odds(evidence), Y) - log_likelihoods(plain, Y))
        )
        share = _PLAIN_SHARE / (1 + (max(gain, 0) / _CLEAR_GAIN) ** 4)
        self.weights *= 1 - share
        self.weights[:, _FREE] += share * _PLAIN_SLOPE

    def log_odds(self, evidence: Evidence) -> FloatMatrix:
        """Return each row's log odds for each label."""
        features = self._features(evidence)
        total = sum(features[:, k].T * weights for k, weights in enumerate(self.weights.T))
        return np.ascontiguousarray(np.clip(total, -self.max_log_odds, self.max_log_odds))

    def _features(self, evidence: Evidence) -> FloatArray:
        """Return labels by features by rows. An output gives two, so that its link can bend."""
        margins = evidence.margins.values()
        outputs = evidence.shares.values()
        share = evidence.mean_share()
        of_members = []  # which speaks where a member is silent
        for values in (np.where(np.isnan(m), 2 * share - 1, m) for m in margins):
            of_members += [values, values.clip(-1, 1)]
        for values in (np.where(np.isnan(o), share, o) for o in outputs):
            of_members += [values, np.log((values.clip(0, 1) + 0.01) / (1.01 - values.clip(0, 1)))]
        of_row = share.max(axis=1, keepdims=True), np.log(share.sum(axis=1, keepdims=True) + 0.5)
        columns = [1, self.prior, *of_row, *of_members]
        features = np.empty((share.shape[1], len(columns), len(share)), np.float32)
        for k, column in enumerate(columns):
            features[:, k] = np.broadcast_to(column, share.shape).T
        return features


def log_likelihoods(odds: FloatMatrix, Y: LabelMatrix) -> FloatVector:
    """Return the log probability of each row's known labels, taken as independent."""
    return -np.logaddexp(0, np.where(Y, -odds, odds)).sum(axis=1, where=~np.isnan(Y))


def _shared_weights(rows: _Rows, start: FloatVector) -> FloatVector:
    """Fit the weights that all labels share, by Newton's method.

    No member may weigh below 0: where there is no signal, an output fitted without a row is
    anti-correlated with that row's label, and a negative weight would learn that.
    """
    weights = start.copy()
    labels = len(rows.truth)
    lowest = np.where(np.arange(len(start)) < _FREE, -np.inf, 0)
    centre = start * (np.arange(len(start)) == 0)
    for _ in range(25):
        slopes, curvatures = _derivatives(rows, np.tile(weights, (labels, 1)))
        # The second term covers the rounding of single-precision sums.
        curvature = curvatures.sum(axis=0)
        root = cholesky(curvature + np.diag(_SHARED_PENALTY + 1e-5 * curvature.diagonal()))
        slope = slopes.sum(axis=0) - _SHARED_PENALTY * (weights - centre)
        target = solve_triangular(root, slope, trans="T")
        step = lsq_linear(root, target, (lowest - weights, np.inf), method="bvls").x
        weights += step / max(1, 2 * abs(step).max())
        if np.linalg.norm(root @ step) < 0.3:  # standard errors
            break
    return weights


def _own_weights(rows: _Rows, shared: FloatVector) -> FloatMatrix:
    """Fit each label's weights, under a Gaussian prior around the shared ones."""
    of_members = shared * (np.arange(len(shared)) >= _FREE)
    variances = np.r_[_OWN_BIAS, _OWN_WEIGHT * of_members[1:] ** 2 + 1e-8]
    penalty = np.linalg.inv(np.diag(variances) + _OWN_FACTOR * np.outer(of_members, of_members))
    own = np.zeros((len(rows.truth), len(shared)))
    for _ in range(3):
        slopes, curvatures = _derivatives(rows, shared + own)
        step = np.linalg.solve(curvatures + penalty, (slopes - own @ penalty)[..., None])[..., 0]
        own += step / np.maximum(1, abs(step).max(axis=1, keepdims=True))
    return shared + own


def _derivatives(rows: _Rows, weights: FloatMatrix) -> tuple[FloatMatrix, FloatArray]:
    """Return each label's gradient and negative Hessian of the log-likelihood."""
    features, truth, row_weights = rows
    slopes = np.empty(weights.shape)
    curvatures = np.empty((*weights.shape, weights.shape[1]))
    step = max(1, _BLOCK_CELLS // truth.shape[1])
    for start in range(0, len(features), step):
        labels = slice(start, start + step)
        own = features[labels]
        odds = (weights[labels, None].astype(np.float32) @ own)[:, 0]
        p = 1 / (1 + np.exp(-odds.clip(-30, 30)))
        slopes[labels] = (own @ (row_weights[labels] * (truth[labels] - p))[..., None])[..., 0]
        curvatures[labels] = (own * (row_weights[labels] * p * (1 - p))[:, None]) @ own.transpose(
            0, 2, 1
        )
    return slopes, curvatures
