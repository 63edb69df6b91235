"""From the members' outputs to a mixture of label sets seen in training and independent labels."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector, LabelMatrix
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.candidates import Candidates, choose_candidates
from mlregret.learners.joint.layers.label_layer import MAX_LOG_ODDS, log_likelihoods
from mlregret.learners.joint.layers.partial_rows import agreements
from mlregret.learners.joint.layers.softmax import Softmax
from mlregret.learners.joint.training import OwnSets, Training
from mlregret.learners.saving.stored import stored

#: Labels stay independent unless the mixture's held-out log-likelihood is higher by this much.
_LEAST_GAIN = 10
_LEAST_REST = 1e-6
_REST_PENALTY = 10.0
_MAX_CANDIDATES = 48
_MAX_SCANNED = 1000  # a rarer set is considered only where a member votes for it


@stored(
    "joint_set_layer",
    *("is_used", "sets", "counts", "expected", "weights", "rest_weights", "rest_line"),
    *("max_candidates", "max_scanned", "least_rest", "max_log_odds"),
)
class SetLayer:
    """A softmax over a row's candidates and the *rest*, which is spread as independent labels."""

    def fit(self, odds: FloatMatrix, evidence: Evidence, data: Training, rows: IntVector) -> Self:
        """Fit on the held-out log odds and evidence of the training rows numbered `rows`."""
        self.max_candidates = _MAX_CANDIDATES
        self.max_scanned = _MAX_SCANNED
        self.least_rest = _LEAST_REST
        self.max_log_odds = MAX_LOG_ODDS
        self.sets = data.sets
        self.counts = data.counts
        Y = data.Y[rows]
        weights = data.weights[rows]
        own = data.own_sets(rows)
        if len(data.scarce):
            Y[:, data.scarce] = np.nan
        found = self._candidates(odds, evidence, own)
        listed = found.sets >= 0
        expected = np.bincount(
            found.sets[listed], np.exp(found.log_independent[listed]), len(self.counts)
        )
        self.expected = expected * len(data.Y) / len(rows)
        agrees = agreements(found.sets, self.sets, Y)
        softmax = Softmax(self._features(found, odds), _rest_features(found, odds), found, agrees)
        independent = log_likelihoods(odds, Y)
        rising = 3 + 2 * (len(found.votes) + len(found.shares))
        # One round of EM: the rest learns from the rows that the candidates explain badly.
        softmax.fit(independent, weights, rising)
        self.rest_line = _recalibration(odds, Y, weights * softmax.rest_shares)
        likelihood = softmax.fit(log_likelihoods(self._rest_odds(odds), Y), weights, rising)
        self.weights, self.rest_weights = softmax.weights()
        self.is_used = bool(likelihood - weights @ independent >= _LEAST_GAIN)
        return self

    def mixture(
        self, odds: FloatMatrix, evidence: Evidence, own: OwnSets | None = None
    ) -> tuple[sparse.csr_array, FloatMatrix]:
        """Return the sets' probabilities and the rest's marginals. Training rows give `own`."""
        shape = len(odds), len(self.counts)
        if not self.is_used:
            return sparse.csr_array(shape), expit(odds)
        found = self._candidates(odds, evidence, own)
        features = self._features(found, odds)
        listed = found.sets >= 0
        scores = sum(features[:, k] * weight for k, weight in enumerate(self.weights))
        rest = (_rest_features(found, odds) * self.rest_weights).sum(axis=1)
        scores = np.column_stack([np.where(listed, scores, -np.inf), rest])
        p = np.exp(scores - logsumexp(scores, axis=1, keepdims=True))[:, :-1] * (
            1 - self.least_rest
        )
        parts = p[listed], found.sets[listed], np.r_[0, listed.sum(axis=1).cumsum()]
        return sparse.csr_array(parts, shape=shape), expit(self._rest_odds(odds))

    def _candidates(self, odds: FloatMatrix, evidence: Evidence, own: OwnSets | None) -> Candidates:
        own = own or OwnSets(np.full(len(odds), -1, np.int32), np.zeros(len(odds), int))
        limits = self.max_candidates, self.max_scanned
        return choose_candidates(odds, evidence, self.sets, self.counts, own, *limits)

    def _rest_odds(self, odds: FloatMatrix) -> FloatMatrix:
        slope, intercept = self.rest_line
        return (slope * odds + intercept).clip(-self.max_log_odds, self.max_log_odds)

    def _features(self, found: Candidates, odds: FloatMatrix) -> FloatArray:
        """Describe the candidates, as rows by features by candidates."""
        sizes = np.diff(self.sets.indptr)[found.sets]
        p = expit(odds)
        mean = p.sum(axis=1, keepdims=True)
        variance = (p * (1 - p)).sum(axis=1, keepdims=True)
        features = (
            found.log_independent,
            np.log(found.counts + 0.5),
            np.log((found.counts + 1) / (self.expected[found.sets] + 1)),
            *(f for votes in found.votes for f in (votes, np.log(votes + 0.003))),
            *(f for shares in found.shares for f in (shares, np.log(shares.clip(0) + 0.01))),
            np.exp(found.log_independent),
            sizes,
            sizes == 0,
            sizes == 1,
            # Lets labels rise and fall together without making their marginals overconfident.
            (sizes - mean) ** 2 / (variance + 0.5),
        )
        return np.stack(features, axis=1, dtype=np.float32) * (found.sets >= 0)[:, None]


def _rest_features(found: Candidates, odds: FloatMatrix) -> FloatMatrix:
    """Describe how much each row's candidates leave unexplained."""
    log_listed = logsumexp(found.log_independent, axis=1)
    return np.column_stack(
        [
            np.ones(len(odds)),
            np.log(np.maximum(1 - np.exp(log_listed), 0) + 1e-3),
            np.logaddexp(log_listed, -60),
            np.log(expit(odds).sum(axis=1) + 0.1),
            np.log(np.maximum(1 - np.mean(found.votes, axis=0).sum(axis=1), 0) + 0.02),
        ]
    )


def _recalibration(odds: FloatMatrix, Y: LabelMatrix, weights: FloatVector) -> FloatVector:
    """Fit the slope and intercept of a logistic regression on the log odds, held near 1 and 0."""
    line = np.array([1.0, 0.0])
    cell_weights = weights[:, None] * ~np.isnan(Y)
    Y = np.nan_to_num(Y)
    for _ in range(4):
        p = expit(line[0] * odds + line[1])
        errors = (Y - p) * cell_weights
        spread = p * (1 - p) * cell_weights
        slope = np.array([np.vdot(errors, odds), errors.sum()]) - _REST_PENALTY * (line - [1, 0])
        mixed = np.vdot(spread, odds)
        curvature = np.array([[np.vdot(spread, odds**2), mixed], [mixed, spread.sum()]])
        step = np.linalg.solve(curvature + _REST_PENALTY * np.eye(2), slope)
        line += step / max(1, 5 * abs(step[0]))
    return line
