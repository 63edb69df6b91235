"""Fitting the label layer: weights that all labels share, and each label's departure from them."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import OptimizeResult, lsq_linear

from mlregret.core.arrays import BoolVector, FloatArray, FloatMatrix, FloatVector
from mlregret.learners.joint.layers.newton import maximise
from mlregret.learners.threads import in_threads

# The prior variances of a label's departure from the shared weights:
_OWN_BIAS = 1 / 3  # of its bias
_OWN_WEIGHT = 1 / 15  # of each weight, relative to its size
_OWN_FACTOR = 1 / 30  # of one factor on all the members
_LEAST_STEP = 0.3  # in standard errors; a shorter one ends the fit of the shared weights
_BLOCK_CELLS = 30_000  # labels times rows, whose derivatives are taken at once
_PARTS = 4  # of the labels, for threads to share


class Cells(NamedTuple):
    """The held-out rows that the weights are fitted on."""

    features: FloatArray  #: labels by features by rows, standardised; the first is 1
    truth: FloatMatrix  #: labels by rows
    weights: FloatMatrix  #: likewise, and 0 where a label is unknown


class Prior(NamedTuple):
    """What is believed of each shared weight before any row is seen."""

    mean: FloatVector
    precision: FloatVector
    #: A member's weight may not be negative: where there is no signal, an output fitted without a
    #: row is anti-correlated with that row's label, and a negative weight would learn that.
    is_of_member: BoolVector


class Quadratic(NamedTuple):
    """The objective near some shared weights, as a least-squares problem in the step from them.

    A step raises it by (|target|² - |root @ step - target|²) / 2.
    """

    weights: FloatVector
    value: float  #: the penalised log-likelihood at `weights`
    root: FloatMatrix  #: of the curvature
    target: FloatVector
    lowest: FloatVector  #: the bound on each weight

    def best_weights(self) -> FloatVector:
        """Return the weights at the top, within the bounds."""
        return self._top(is_used=np.ones(len(self.weights), bool)).x

    def best_value(self, is_used: BoolVector) -> float:
        """Return the objective at the top, if the weights that are not used are held at 0."""
        return self.value + self.target @ self.target / 2 - self._top(is_used).cost

    def _top(self, is_used: BoolVector) -> OptimizeResult:
        return lsq_linear(
            self.root[:, is_used],
            self.target + self.root @ self.weights,
            bounds=(self.lowest[is_used], np.inf),
            method="bvls",
        )


def shared_weights(cells: Cells, prior: Prior, start: FloatVector) -> Quadratic:
    """Fit the weights that all labels share, and return them with the objective around them."""
    seen = []

    def propose(weights: FloatMatrix) -> tuple[FloatVector, FloatMatrix]:
        around = _quadratic(cells, prior, weights[0].copy())
        seen.append(around)
        step = around.best_weights() - around.weights
        if np.linalg.norm(around.root @ step) < _LEAST_STEP:
            step[:] = 0
        step /= max(1, abs(step).max())
        return np.array([around.value]), step[None]

    maximise(propose, start[None], attempts=30)
    return max(seen, key=lambda around: around.value)


def _quadratic(cells: Cells, prior: Prior, weights: FloatVector) -> Quadratic:
    values, slopes, curvatures = _derivatives(cells, np.tile(weights, (len(cells.truth), 1)))
    departure = weights - prior.mean
    slope = slopes.sum(axis=0) - prior.precision * departure
    curvature = curvatures.sum(axis=0)
    rounding = 1e-5 * curvature.diagonal()  # of single-precision sums
    root = cholesky(curvature + np.diag(prior.precision + rounding))
    return Quadratic(
        weights=weights,
        value=values.sum() - prior.precision @ departure**2 / 2,
        root=root,
        target=solve_triangular(root, slope, trans="T"),
        lowest=np.where(prior.is_of_member, 0, -np.inf),
    )


def own_weights(cells: Cells, shared: FloatVector, is_of_member: BoolVector) -> FloatMatrix:
    """Fit each label's weights, under a Gaussian prior around the shared ones."""
    of_members = shared * is_of_member
    variances = np.r_[_OWN_BIAS, _OWN_WEIGHT * of_members[1:] ** 2 + 1e-8]
    covariance = np.diag(variances) + _OWN_FACTOR * np.outer(of_members, of_members)
    penalty = np.linalg.inv(covariance)

    def propose(departures: FloatMatrix) -> tuple[FloatVector, FloatMatrix]:
        values, slopes, curvatures = _derivatives(cells, shared + departures)
        pulls = departures @ penalty
        steps = np.linalg.solve(curvatures + penalty, (slopes - pulls)[..., None])[..., 0]
        steps /= np.maximum(1, abs(steps).max(axis=1, keepdims=True))
        return values - (pulls * departures).sum(axis=1) / 2, steps

    return shared + maximise(propose, np.zeros((len(cells.truth), len(shared))), attempts=3)


def _derivatives(cells: Cells, weights: FloatMatrix) -> tuple[FloatVector, FloatMatrix, FloatArray]:
    """Return each label's log-likelihood, its gradient and its negative Hessian."""
    labels, width, rows = cells.features.shape
    values = np.empty(labels)
    slopes = np.empty((labels, width))
    curvatures = np.empty((labels, width, width))

    def fill(blocks: list[slice]) -> None:
        for block in blocks:
            features = cells.features[block]
            truth = cells.truth[block]
            odds = (weights[block, None].astype(np.float32) @ features)[:, 0]
            p = 1 / (1 + np.exp(-odds.clip(-30, 30)))
            losses = np.maximum(odds, 0) - truth * odds - np.log(np.maximum(p, 1 - p))
            errors = cells.weights[block] * (truth - p)
            variances = cells.weights[block] * p * (1 - p)
            values[block] = -(cells.weights[block] * losses).sum(axis=1)
            slopes[block] = (features @ errors[..., None])[..., 0]
            curvatures[block] = (features * variances[:, None]) @ features.transpose(0, 2, 1)

    step = max(1, _BLOCK_CELLS // rows)
    blocks = [slice(start, start + step) for start in range(0, labels, step)]
    parts = [blocks[first::_PARTS] for first in range(min(_PARTS, len(blocks)))]
    list(in_threads("weighing the members", fill, parts))
    return values, slopes, curvatures
