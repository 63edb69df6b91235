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
#: So many features come before the members': 1, the label's prior log odds, and two summaries of
#: the row. Their weights are free to take either sign.
_FREE = 4
_SHARED_PENALTY = 0.3  # the prior precision of each shared weight, on standardised features
# The prior variances of a label's departure from the shared weights:
_OWN_BIAS = 1 / 3  # of its bias
_OWN_WEIGHT = 1 / 15  # of each weight, relative to its size
_OWN_FACTOR = 1 / 30  # of one factor on all the members
# The plain model, which is the first member alone:
_PLAIN_SLOPE = 1.6  # its log odds per margin
_PLAIN_SHARE = 0.75  # its largest share of the result
_CLEAR_GAIN = 12  # the gain in log-likelihood over it at which that share is halved
_BLOCK_CELLS = 30_000  # labels times rows, whose derivatives are taken at once


class _Rows(NamedTuple):
    """The held-out rows that the weights are fitted on."""

    features: FloatArray  #: labels by features by rows
    truth: FloatMatrix  #: labels by rows
    weights: FloatMatrix  #: likewise, and 0 where a label is unknown


@stored("joint_label_layer", "prior", "weights", "max_log_odds")
class LabelLayer:
    """Weighs the members' outputs into log odds for each label, by logistic regression.

    The labels share weights, and each departs from them as far as its own rows warrant.
    """

    prior: FloatVector  #: the log odds of each label's frequency in training
    weights: FloatMatrix  #: labels by features
    max_log_odds: float  #: the bound on the result, on either side of 0

    def fit(
        self, evidence: Evidence, Y: LabelMatrix, weights: FloatVector, prior: FloatVector
    ) -> Self:
        """Fit on held-out evidence. `prior` is each label's frequency in all training rows."""
        self.prior = logit(prior).astype(np.float32)
        self.max_log_odds = MAX_LOG_ODDS
        features = self._features(evidence)
        centre, scale = _standardise(features)
        truth = np.ascontiguousarray(Y.T, np.float32)
        rows = _Rows(
            features=features,
            truth=np.nan_to_num(truth),
            weights=weights.astype(np.float32) * ~np.isnan(truth),
        )
        # Start from the weights that give the prior alone, which is feature 1.
        start = np.zeros(len(scale))
        start[0] = centre[1]
        start[1] = scale[1]
        shared = _shared_weights(rows, start)
        standardised = _own_weights(rows, shared)
        self.weights = standardised / scale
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
        first_margins = next(iter(evidence.margins.values()))
        plain = log_likelihoods(_PLAIN_SLOPE * np.nan_to_num(first_margins), Y)
        fitted = log_likelihoods(self.log_odds(evidence), Y)
        gain = float(weights @ (fitted - plain))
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
        mean_share = evidence.mean_share()
        likeliest = mean_share.max(axis=1, keepdims=True)
        log_label_count = np.log(mean_share.sum(axis=1, keepdims=True) + 0.5)
        columns: list[float | FloatArray] = [1, self.prior, likeliest, log_label_count]
        # Where a member is silent, the mean of the others speaks for it.
        for margins in evidence.margins.values():
            margins = np.where(np.isnan(margins), 2 * mean_share - 1, margins)
            columns += [margins, margins.clip(-1, 1)]
        for shares in evidence.shares.values():
            shares = np.where(np.isnan(shares), mean_share, shares)
            bounded = shares.clip(0, 1)
            smoothed_log_odds = np.log((bounded + 0.01) / (1.01 - bounded))
            columns += [shares, smoothed_log_odds]

        rows, labels = mean_share.shape
        features = np.empty((labels, len(columns), rows), np.float32)
        for k, column in enumerate(columns):
            features[:, k] = np.broadcast_to(column, (rows, labels)).T
        return features


def log_likelihoods(odds: FloatMatrix, Y: LabelMatrix) -> FloatVector:
    """Return the log probability of each row's known labels, taken as independent."""
    odds_against_truth = np.where(Y, -odds, odds)
    return -np.logaddexp(0, odds_against_truth).sum(axis=1, where=~np.isnan(Y))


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


def _shared_weights(rows: _Rows, start: FloatVector) -> FloatVector:
    """Fit the weights that all labels share, by Newton's method.

    No member may weigh below 0: where there is no signal, an output fitted without a row is
    anti-correlated with that row's label, and a negative weight would learn that.
    """
    weights = start.copy()
    labels = len(rows.truth)
    feature = np.arange(len(start))
    lowest = np.where(feature < _FREE, -np.inf, 0)
    prior_mean = start * (feature == 0)  # the penalty pulls all but the bias to 0
    for _ in range(25):
        slopes, curvatures = _derivatives(rows, np.tile(weights, (labels, 1)))
        slope = slopes.sum(axis=0) - _SHARED_PENALTY * (weights - prior_mean)
        curvature = curvatures.sum(axis=0)
        rounding = 1e-5 * curvature.diagonal()  # of single-precision sums
        root = cholesky(curvature + np.diag(_SHARED_PENALTY + rounding))
        # Newton's step within the bounds is a bounded least-squares problem.
        target = solve_triangular(root, slope, trans="T")
        step = lsq_linear(root, target, bounds=(lowest - weights, np.inf), method="bvls").x
        weights += step / max(1, 2 * abs(step).max())
        standard_errors = np.linalg.norm(root @ step)
        if standard_errors < 0.3:
            break
    return weights


def _own_weights(rows: _Rows, shared: FloatVector) -> FloatMatrix:
    """Fit each label's weights, under a Gaussian prior around the shared ones."""
    of_members = shared * (np.arange(len(shared)) >= _FREE)
    variances = np.r_[_OWN_BIAS, _OWN_WEIGHT * of_members[1:] ** 2 + 1e-8]
    covariance = np.diag(variances) + _OWN_FACTOR * np.outer(of_members, of_members)
    penalty = np.linalg.inv(covariance)
    departures = np.zeros((len(rows.truth), len(shared)))
    for _ in range(3):  # steps of Newton's method
        slopes, curvatures = _derivatives(rows, shared + departures)
        slopes -= departures @ penalty
        step = np.linalg.solve(curvatures + penalty, slopes[..., None])[..., 0]
        departures += step / np.maximum(1, abs(step).max(axis=1, keepdims=True))
    return shared + departures


def _derivatives(rows: _Rows, weights: FloatMatrix) -> tuple[FloatMatrix, FloatArray]:
    """Return each label's gradient and negative Hessian of the log-likelihood."""
    labels, width, row_count = rows.features.shape
    slopes = np.empty((labels, width))
    curvatures = np.empty((labels, width, width))
    labels_per_block = max(1, _BLOCK_CELLS // row_count)
    for start in range(0, labels, labels_per_block):
        block = slice(start, start + labels_per_block)
        features = rows.features[block]
        odds = (weights[block, None].astype(np.float32) @ features)[:, 0]
        p = 1 / (1 + np.exp(-odds.clip(-30, 30)))
        errors = rows.weights[block] * (rows.truth[block] - p)
        variances = rows.weights[block] * p * (1 - p)
        slopes[block] = (features @ errors[..., None])[..., 0]
        curvatures[block] = (features * variances[:, None]) @ features.transpose(0, 2, 1)
    return slopes, curvatures
