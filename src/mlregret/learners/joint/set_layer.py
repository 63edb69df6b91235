"""From the members' outputs to a mixture of label sets seen in training and independent labels."""

from typing import Any, Self

import numpy as np
from numba import njit
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from mlregret.learners.joint.candidates import Candidates, candidates_of
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.label_layer import MAX_LOG_ODDS
from mlregret.learners.joint.training import Training

#: Labels stay independent unless the mixture's held-out log-likelihood is higher by this much.
_LEAST_GAIN = 10
_LEAST_REST = 1e-6
_PENALTY = 8.0
_REST_PENALTY = 10.0
_RISING = 7  # so many of the first features may not weigh below 0, as in the label layer


class SetLayer:
    """A softmax over a row's candidates and the *rest*, which is spread as independent labels."""

    def fit(self, odds: np.ndarray, evidence: Evidence, data: Training, rows: np.ndarray) -> Self:
        """`odds` and `evidence` are held out, and are those of `rows`."""
        self.sets, self.counts = data.sets, data.counts
        Y, weights, own = data.Y[rows], data.weights[rows], data.position[rows]
        found = self._candidates(odds, evidence, data, rows)
        listed = found.sets >= 0
        expected = np.bincount(
            found.sets[listed], np.exp(found.log_independent[listed]), len(self.counts)
        )
        self.expected = expected * len(data.Y) / len(rows)
        is_own = found.sets == own[:, None]
        places = np.where(is_own.any(axis=1), is_own.argmax(axis=1), -1)
        softmax = _Softmax(self._features(found, odds), _rest_features(found, odds), found, places)
        independent = _log_independent(odds, Y)
        # One round of EM: the rest learns from the rows that the candidates explain badly.
        softmax.fit(independent, weights)
        self.rest_line = _recalibration(odds, Y, weights * softmax.rest_shares)
        likelihood = softmax.fit(_log_independent(self._rest_odds(odds), Y), weights)
        self.weights, self.rest_weights = softmax.weights()
        self.is_used = bool(likelihood - weights @ independent >= _LEAST_GAIN)
        return self

    def mixture(
        self,
        odds: np.ndarray,
        evidence: Evidence,
        data: Training | None = None,
        rows: np.ndarray | None = None,
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """The sets' probabilities, and the rest's marginals. Training rows say which they are."""
        shape = len(odds), len(self.counts)
        if not self.is_used:
            return sparse.csr_array(shape), expit(odds)
        found = self._candidates(odds, evidence, data, rows)
        features, listed = self._features(found, odds), found.sets >= 0
        scores = sum(features[:, k] * weight for k, weight in enumerate(self.weights))
        rest = (_rest_features(found, odds) * self.rest_weights).sum(axis=1)
        scores = np.column_stack([np.where(listed, scores, -np.inf), rest])
        p = np.exp(scores - logsumexp(scores, axis=1, keepdims=True))[:, :-1] * (1 - _LEAST_REST)
        parts = p[listed], found.sets[listed], np.r_[0, listed.sum(axis=1).cumsum()]
        return sparse.csr_array(parts, shape=shape), expit(self._rest_odds(odds))

    def _candidates(self, odds: Any, evidence: Evidence, data: Any, rows: Any) -> Candidates:
        """A training row's own set is counted without that row's group."""
        own, own_counts = np.full(len(odds), -1, np.int32), np.zeros(len(odds), int)
        if data is not None:
            own, own_counts = data.position[rows], data.counts_elsewhere[rows]
        return candidates_of(odds, evidence, self.sets, self.counts, own, own_counts)

    def _rest_odds(self, odds: np.ndarray) -> np.ndarray:
        return (self.rest_line[0] * odds + self.rest_line[1]).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)

    def _features(self, found: Candidates, odds: np.ndarray) -> np.ndarray:
        """Rows by features by candidates."""
        sizes = np.diff(self.sets.indptr)[found.sets]
        p = expit(odds)
        mean, variance = p.sum(axis=1, keepdims=True), (p * (1 - p)).sum(axis=1, keepdims=True)
        features = (
            found.log_independent,
            np.log(found.counts + 0.5),
            np.log((found.counts + 1) / (self.expected[found.sets] + 1)),
            found.votes,
            np.log(found.votes + 0.003),
            found.shares,
            np.log(np.maximum(found.shares, 0) + 0.01),
            np.exp(found.log_independent),
            sizes,
            sizes == 0,
            sizes == 1,
            # Lets labels rise and fall together without making their marginals overconfident.
            (sizes - mean) ** 2 / (variance + 0.5),
        )
        return np.stack(features, axis=1, dtype=np.float32) * (found.sets >= 0)[:, None]


def _rest_features(found: Candidates, odds: np.ndarray) -> np.ndarray:
    log_listed = logsumexp(found.log_independent, axis=1)
    return np.column_stack(
        [
            np.ones(len(odds)),
            np.log(np.maximum(1 - np.exp(log_listed), 0) + 1e-3),
            np.logaddexp(log_listed, -60),
            np.log(expit(odds).sum(axis=1) + 0.1),
            np.log(np.maximum(1 - found.votes.sum(axis=1), 0) + 0.02),
        ]
    )


def _log_independent(odds: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, np.where(Y, -odds, odds)).sum(axis=1)


def _recalibration(odds: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The slope and intercept of a logistic regression on the log odds, held near 1 and 0."""
    line = np.array([1.0, 0.0])
    for _ in range(4):
        p = expit(line[0] * odds + line[1])
        errors, spread = (Y - p) * weights[:, None], p * (1 - p) * weights[:, None]
        slope = np.array([np.vdot(errors, odds), errors.sum()]) - _REST_PENALTY * (line - [1, 0])
        mixed = np.vdot(spread, odds)
        curvature = np.array([[np.vdot(spread, odds**2), mixed], [mixed, spread.sum()]])
        step = np.linalg.solve(curvature + _REST_PENALTY * np.eye(2), slope)
        line += step / max(1, 5 * abs(step[0]))
    return line


class _Softmax:
    """Its penalised maximum likelihood, on standardised features."""

    def __init__(self, features: Any, rest_features: Any, found: Candidates, places: Any) -> None:
        listed, logs = found.sets >= 0, found.log_independent
        # The spread among the likely candidates is what sets the curvature.
        likely = 0.8 * np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
        likely = ((likely + 0.2 / logs.shape[1]) * listed).astype(np.float32)
        likely /= likely.sum() or 1
        self.centre = np.einsum("nk,ndk->nd", likely, features).sum(axis=0, dtype=float)
        features -= self.centre[:, None].astype(np.float32)
        variances = np.einsum("nk,ndk,ndk->nd", likely, features, features).sum(axis=0, dtype=float)
        self.scale = np.maximum(np.sqrt(variances), 0.1)
        features /= self.scale[:, None].astype(np.float32)
        self.rest_centre = np.r_[0, rest_features[:, 1:].mean(axis=0)]
        self.rest_scale = np.r_[1, np.maximum(rest_features[:, 1:].std(axis=0), 0.3)]
        self.rest_features = (rest_features - self.rest_centre) / self.rest_scale
        self.rows = features, listed.sum(axis=1), places
        # The start, to which the penalty pulls, is close to independent labels.
        split = self.split = len(self.scale)
        self.start = np.zeros(split + len(self.rest_scale))
        self.start[0], self.start[split + 1] = self.scale[0], self.rest_scale[1]
        self.start[split] = self.rest_centre[1] - self.centre[0]
        self.best = self.start
        #: For each row, the probability that its label set came from the rest.
        self.rest_shares = np.empty(len(places))

    def fit(self, log_rest: np.ndarray, weights: np.ndarray) -> float:
        """Returns the penalised log-likelihood. `log_rest` is of each row's set within the rest."""
        split, count, pulls = self.split, len(weights), np.empty(len(weights))
        penalties = np.where(np.arange(len(self.start)) == split, 0.05, _PENALTY)

        def objective(theta: np.ndarray) -> tuple[float, np.ndarray]:
            scores = theta[:split].astype(np.float32), self.rest_features @ theta[split:]
            value, slopes = _likelihood(
                *scores, *self.rows, log_rest, weights, self.rest_shares, pulls
            )
            away, slopes = theta - self.start, np.r_[slopes, pulls @ self.rest_features]
            return (penalties @ away**2 / 2 - value) / count, (penalties * away - slopes) / count

        result = minimize(
            objective,
            self.best,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0 if k < _RISING else None, None) for k in range(len(self.start))],
            options={"maxiter": 150, "ftol": 1e-6, "maxcor": 30},
        )
        self.best = result.x
        return -result.fun * count

    def weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the candidates' and the rest's features as they were given."""
        weights, rest = np.split(self.best / np.r_[self.scale, self.rest_scale], [self.split])
        rest[0] += weights @ self.centre - rest @ self.rest_centre
        return weights, rest


@njit(cache=True, nogil=True, fastmath=True)
def _likelihood(
    theta: Any,
    rest_scores: Any,
    features: Any,
    sizes: Any,
    places: Any,
    log_rest: Any,
    weights: Any,
    rest_shares: Any,
    pulls: Any,
) -> tuple[float, np.ndarray]:
    """With its gradient in theta. `pulls` gets the gradient in each row's score of the rest."""
    total, gradient, scores = 0.0, np.zeros(len(theta)), np.empty(features.shape[2], np.float32)
    for row in range(len(features)):
        size, place, top = sizes[row], places[row], rest_scores[row]
        scores[:] = 0
        for d in range(len(theta)):
            for k in range(size):
                scores[k] += theta[d] * features[row, d, k]
        for k in range(size):
            top = max(top, scores[k])
        by_rest = rest_scores[row] + log_rest[row]
        own = by_rest if place < 0 else np.logaddexp(by_rest, scores[place])
        rest_shares[row] = np.exp(by_rest - own)
        normaliser = rest = np.exp(rest_scores[row] - top)
        for k in range(size):
            scores[k] = np.exp(np.float32(scores[k] - top))
            normaliser += scores[k]
        total += weights[row] * (own - top - np.log(normaliser))
        pulls[row] = weights[row] * (rest_shares[row] - rest / normaliser)
        for k in range(size):
            scores[k] *= np.float32(-1 / normaliser)
        if place >= 0:
            scores[place] += 1 - rest_shares[row]
        for d in range(len(theta)):
            slope = np.float32(0)
            for k in range(size):
                slope += scores[k] * features[row, d, k]
            gradient[d] += weights[row] * slope
    return total, gradient
