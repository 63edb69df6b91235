"""Fitting the set layer's softmax over a row's candidates and the rest."""

import numpy as np
from numba import njit
from scipy.optimize import minimize
from scipy.special import logsumexp

from mlregret.core.arrays import BoolMatrix, FloatArray, FloatMatrix, FloatVector, IntVector
from mlregret.learners.joint.layers.candidates import Candidates

_PENALTY = 8.0


class Softmax:
    """Maximises the penalised likelihood, on standardised features."""

    def __init__(
        self,
        features: FloatArray,  # rows by features by candidates
        rest_features: FloatMatrix,
        found: Candidates,
        agrees: BoolMatrix,  # whether each candidate agrees with its row's known labels
    ) -> None:
        listed = found.sets >= 0
        logs = found.log_independent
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
        self.rows = features, listed.sum(axis=1), agrees
        # The start, to which the penalty pulls, is close to independent labels.
        split = self.split = len(self.scale)
        self.start = np.zeros(split + len(self.rest_scale))
        self.start[0] = self.scale[0]
        self.start[split + 1] = self.rest_scale[1]
        self.start[split] = self.rest_centre[1] - self.centre[0]
        self.best = self.start
        #: For each row, the probability that its label set came from the rest.
        self.rest_shares = np.empty(len(agrees))

    def fit(self, log_rest: FloatVector, weights: FloatVector, rising: int) -> float:
        """Fit, and return the penalised log-likelihood.

        `log_rest` is the log probability of each row's known labels within the rest. The first
        `rising` features may not weigh below 0, for the same reason as in the label layer.
        """
        split = self.split
        count = len(weights)
        pulls = np.empty(len(weights))
        penalties = np.where(np.arange(len(self.start)) == split, 0.05, _PENALTY)

        def objective(theta: FloatVector) -> tuple[float, FloatVector]:
            own = theta[:split].astype(np.float32)
            rest = self.rest_features @ theta[split:]
            value, slopes = _likelihood(
                own, rest, self.rows, log_rest, weights, self.rest_shares, pulls
            )
            away = theta - self.start
            slopes = np.r_[slopes, pulls @ self.rest_features]
            loss = float(penalties @ away**2 / 2 - value)
            return loss / count, (penalties * away - slopes) / count

        result = minimize(
            objective,
            self.best,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0 if k < rising else None, None) for k in range(len(self.start))],
            options={"maxiter": 150, "ftol": 1e-6, "maxcor": 30},
        )
        self.best = result.x
        return -result.fun * count

    def weights(self) -> tuple[FloatVector, FloatVector]:
        """Return the weights of the candidates' and the rest's features as they were given."""
        weights, rest = np.split(self.best / np.r_[self.scale, self.rest_scale], [self.split])
        rest[0] += weights @ self.centre - rest @ self.rest_centre
        return weights, rest


@njit(cache=True, nogil=True, fastmath=True)
def _likelihood(
    theta: FloatVector,
    rest_scores: FloatVector,
    rows: tuple[FloatArray, IntVector, BoolMatrix],
    log_rest: FloatVector,
    weights: FloatVector,
    rest_shares: FloatVector,
    pulls: FloatVector,
) -> tuple[float, FloatVector]:
    """Return the log-likelihood and its gradient. `pulls` gets that in each row's rest score."""
    features, sizes, agrees = rows
    total = 0.0
    gradient = np.zeros(len(theta))
    scores = np.empty(features.shape[2], np.float32)
    posterior = np.empty_like(scores)
    for row in range(len(features)):
        size = sizes[row]
        top = rest_scores[row]
        scores[:] = 0
        for d in range(len(theta)):
            for k in range(size):
                scores[k] += theta[d] * features[row, d, k]
        for k in range(size):
            top = max(top, scores[k])
        own = by_rest = rest_scores[row] + log_rest[row]
        for k in range(size):
            if agrees[row, k]:
                own = np.logaddexp(own, scores[k])
        for k in range(size):
            posterior[k] = np.exp(scores[k] - own) if agrees[row, k] else 0
        rest_shares[row] = np.exp(by_rest - own)
        normaliser = rest = np.exp(rest_scores[row] - top)
        for k in range(size):
            scores[k] = np.exp(np.float32(scores[k] - top))
            normaliser += scores[k]
        total += weights[row] * (own - top - np.log(normaliser))
        pulls[row] = weights[row] * (rest_shares[row] - rest / normaliser)
        for k in range(size):
            scores[k] = posterior[k] - scores[k] * np.float32(1 / normaliser)
        for d in range(len(theta)):
            slope = np.float32(0)
            for k in range(size):
                slope += scores[k] * features[row, d, k]
            gradient[d] += weights[row] * slope
    return total, gradient
