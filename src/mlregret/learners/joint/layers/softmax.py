"""Fitting the set layer's softmax over a row's candidates and the rest."""

import numpy as np
from numba import njit
from scipy.optimize import minimize
from scipy.special import logsumexp

from mlregret.core.arrays import BoolMatrix, FloatArray, FloatMatrix, FloatVector, IntVector
from mlregret.learners.joint.layers.candidates import Candidates

_PENALTY = 8.0  # the prior precision of each weight, on standardised features
_BIAS_PENALTY = 0.05  # that of the rest's bias, which is all but free


class Softmax:
    """Finds the weights that maximise the penalised likelihood, on standardised features.

    One vector holds all the weights: those of a candidate's features, and then the rest's.
    """

    features: FloatArray  #: rows by features by candidates, standardised
    centre: FloatVector  #: what was taken from each feature
    scale: FloatVector  #: what each was then divided by
    rest_features: FloatMatrix  #: rows by features, standardised; the first is 1
    rest_centre: FloatVector  #: as `centre`
    rest_scale: FloatVector  #: as `scale`
    sizes: IntVector  #: how many candidates each row has
    agrees: BoolMatrix  #: whether each candidate agrees with its row's known labels
    first_rest: int  #: where the rest's weights begin, with its bias
    start: FloatVector  #: the weights that the penalty pulls towards
    best: FloatVector  #: the weights that the last fit found
    rest_shares: FloatVector  #: for each row, the probability that its label set came from the rest

    def __init__(
        self,
        features: FloatArray,
        rest_features: FloatMatrix,
        found: Candidates,
        agrees: BoolMatrix,
    ) -> None:
        """Standardise the features. `features` is large, and so is overwritten."""
        self.centre, self.scale = _standardise(features, found)
        self.features = features
        self.rest_centre = np.r_[0, rest_features[:, 1:].mean(axis=0)]
        self.rest_scale = np.r_[1, np.maximum(rest_features[:, 1:].std(axis=0), 0.3)]
        self.rest_features = (rest_features - self.rest_centre) / self.rest_scale
        self.sizes = found.is_listed.sum(axis=1)
        self.agrees = agrees
        self.first_rest = len(self.scale)
        self.start = self._nearly_independent()
        self.best = self.start
        self.rest_shares = np.empty(len(agrees))

    def _nearly_independent(self) -> FloatVector:
        """Return the weights that give each outcome its probability under independent labels.

        Its logarithm is a candidate's feature 0, and the rest's feature 1.
        """
        of_candidates = np.zeros(len(self.scale))
        of_candidates[0] = self.scale[0]
        of_rest = np.zeros(len(self.rest_scale))
        of_rest[0] = self.rest_centre[1] - self.centre[0]
        of_rest[1] = self.rest_scale[1]
        return np.r_[of_candidates, of_rest]

    def fit(self, log_rest: FloatVector, weights: FloatVector, rising: int) -> float:
        """Fit, and return the penalised log-likelihood.

        `log_rest` is the log probability of each row's known labels within the rest. The first
        `rising` features may not weigh below 0, for the same reason as in the label layer.
        """
        rows = len(weights)
        rest_slopes = np.empty(rows)
        penalties = np.full(len(self.start), _PENALTY)
        penalties[self.first_rest] = _BIAS_PENALTY

        def mean_loss_and_gradient(theta: FloatVector) -> tuple[float, FloatVector]:
            likelihood, candidate_slopes = _likelihood(
                theta=theta[: self.first_rest].astype(np.float32),
                features=self.features,
                sizes=self.sizes,
                agrees=self.agrees,
                rest_scores=self.rest_features @ theta[self.first_rest :],
                log_rest=log_rest,
                weights=weights,
                rest_shares=self.rest_shares,
                rest_slopes=rest_slopes,
            )
            slopes = np.r_[candidate_slopes, rest_slopes @ self.rest_features]
            departure = theta - self.start
            loss = float(penalties @ departure**2 / 2 - likelihood)
            gradient = penalties * departure - slopes
            return loss / rows, gradient / rows

        result = minimize(
            mean_loss_and_gradient,
            self.best,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0 if k < rising else None, None) for k in range(len(self.start))],
            options={"maxiter": 150, "ftol": 1e-6, "maxcor": 30},
        )
        self.best = result.x
        return -result.fun * rows

    def weights(self) -> tuple[FloatVector, FloatVector]:
        """Return the weights of the candidates' and the rest's features as they were given."""
        unscaled = self.best / np.r_[self.scale, self.rest_scale]
        of_candidates, of_rest = np.split(unscaled, [self.first_rest])
        of_rest[0] += of_candidates @ self.centre - of_rest @ self.rest_centre
        return of_candidates, of_rest


def _standardise(features: FloatArray, found: Candidates) -> tuple[FloatVector, FloatVector]:
    """Centre and scale rows by features by candidates, in place. Return the centres and scales."""
    logs = found.log_independent
    chances = np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
    # The spread among the likely candidates is what sets the curvature, so they count for most.
    emphasis = 0.8 * chances + 0.2 / logs.shape[1]
    emphasis = (emphasis * found.is_listed).astype(np.float32)
    emphasis /= emphasis.sum() or 1
    centre = np.einsum("nk,ndk->nd", emphasis, features).sum(axis=0, dtype=float)
    features -= centre[:, None].astype(np.float32)
    variances = np.einsum("nk,ndk,ndk->nd", emphasis, features, features).sum(axis=0, dtype=float)
    scale = np.maximum(np.sqrt(variances), 0.1)
    features /= scale[:, None].astype(np.float32)
    return centre, scale


@njit(cache=True, nogil=True, fastmath=True)
def _likelihood(
    theta: FloatVector,  # the weights of a candidate's features
    features: FloatArray,  # with `sizes` and `agrees`, as in `Softmax`
    sizes: IntVector,
    agrees: BoolMatrix,
    rest_scores: FloatVector,  # this and the others have a value for each row
    log_rest: FloatVector,
    weights: FloatVector,
    rest_shares: FloatVector,
    rest_slopes: FloatVector,
) -> tuple[float, FloatVector]:
    """Return the log-likelihood and its gradient in `theta`.

    It fills in `rest_shares`, and `rest_slopes` with the gradient in each row's rest score.
    """
    total = 0.0
    gradient = np.zeros(len(theta))
    # One buffer holds a row's scores, then their exponentials, then the gradient in them.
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

        # The numerator sums the outcomes that could have given the row's known labels.
        log_by_rest = rest_scores[row] + log_rest[row]
        log_numerator = log_by_rest
        for k in range(size):
            if agrees[row, k]:
                log_numerator = np.logaddexp(log_numerator, scores[k])
        for k in range(size):
            posterior[k] = np.exp(scores[k] - log_numerator) if agrees[row, k] else 0
        rest_shares[row] = np.exp(log_by_rest - log_numerator)

        # The normaliser sums them all, relative to the top score so that nothing overflows.
        rest = np.exp(rest_scores[row] - top)
        normaliser = rest
        for k in range(size):
            scores[k] = np.exp(np.float32(scores[k] - top))
            normaliser += scores[k]
        total += weights[row] * (log_numerator - top - np.log(normaliser))

        # The gradient in an outcome's score is its posterior less its probability.
        rest_slopes[row] = weights[row] * (rest_shares[row] - rest / normaliser)
        for k in range(size):
            scores[k] = posterior[k] - scores[k] * np.float32(1 / normaliser)
        for d in range(len(theta)):
            slope = np.float32(0)
            for k in range(size):
                slope += scores[k] * features[row, d, k]
            gradient[d] += weights[row] * slope
    return total, gradient
