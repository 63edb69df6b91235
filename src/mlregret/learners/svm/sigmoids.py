"""One sigmoid per pair of classes, turning a machine's output into a probability.

No library has the paper's early stop. SVC's own sigmoids would put a pickle in saved models.
"""

import math

import numpy as np
from numba import njit

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector
from mlregret.core.messages import progress

#: The ways to fit a sigmoid. Compiled code knows each by its place here.
CALIBRATIONS = ("early_stopped", "converged", "platt")
_EARLY_STOPPED = CALIBRATIONS.index("early_stopped")
_PLATT = CALIBRATIONS.index("platt")
_RIDGE = 1e-8  # the penalty on the squared slope
_ARMIJO = 1e-4  # the share of the fall that the gradient promises which a step must achieve
_MAX_ITERATIONS = 200  # of either optimiser
#: The penalised log loss, and its derivatives by slope and by offset.
_Loss = tuple[float, float, float]
#: Standardised outputs, their targets and their weights.
_Sample = tuple[FloatVector, FloatVector, FloatVector]


def fit_sigmoids(
    own_outputs: FloatMatrix, y: IntVector, weights: FloatVector, calibration: str
) -> tuple[FloatMatrix, FloatMatrix]:
    """Fit slopes and offsets, by [i, j], so that P(i | i or j) = sigmoid(slope * output + offset).

    `own_outputs[row, j]` is the output of the machine for the row's own class against class j.
    """
    order = np.argsort(y, kind="stable")
    by_class = np.ascontiguousarray(own_outputs[order].T)
    starts = np.concatenate([[0], np.bincount(y).cumsum()])
    weights = weights[order]
    classes = len(by_class)
    kind = CALIBRATIONS.index(calibration)
    slopes = np.zeros((classes, classes))
    offsets = np.zeros((classes, classes))
    for i in range(classes):
        progress("Fitting sigmoids", i, classes)
        _fit_later_pairs(i, by_class, weights, starts, kind, slopes, offsets)
    return slopes, offsets


def apply_sigmoids(outputs: FloatArray, slopes: FloatMatrix, offsets: FloatMatrix) -> FloatArray:
    """Turn outputs[row, i, j] into P(i | i or j) in place, since the array is large."""
    outputs *= -slopes
    outputs -= offsets
    with np.errstate(over="ignore"):
        np.exp(outputs, out=outputs)
    outputs += 1
    return np.reciprocal(outputs, out=outputs)


@njit(cache=True)
def _fit_later_pairs(
    i: int,
    by_class: FloatMatrix,  # classes by rows, the rows sorted by class
    weights: FloatVector,
    starts: IntVector,  # each class's first row, and the end of the last
    calibration: int,
    slopes: FloatMatrix,  # classes by classes
    offsets: FloatMatrix,
) -> None:
    """Fill in the sigmoids of class i against each later class."""
    for j in range(i + 1, len(by_class)):
        of_i = slice(starts[i], starts[i + 1])
        of_j = slice(starts[j], starts[j + 1])
        outputs = np.concatenate((by_class[j, of_i], -by_class[i, of_j]))
        slope, offset = _fit_pair(outputs, weights[of_i], weights[of_j], calibration)
        slopes[i, j] = slope
        slopes[j, i] = slope
        offsets[i, j] = offset
        offsets[j, i] = -offset


@njit(cache=True)
def _fit_pair(
    outputs: FloatVector, positive: FloatVector, negative: FloatVector, calibration: int
) -> tuple[float, float]:
    """Fit one slope and offset. `positive` weighs the first outputs, and `negative` the rest."""
    rows = len(outputs)
    positives = positive.sum()
    negatives = negative.sum()
    weights = np.concatenate((positive, negative))
    base_rate = math.log((positives + 1) / (negatives + 1))
    mean = outputs.mean()
    deviation = outputs.std() * math.sqrt(rows / (rows - 1))
    if deviation < 1e-12:
        return 0.0, base_rate if calibration == _PLATT else math.log(positives / negatives)
    targets = np.empty(rows)
    targets[: len(positive)] = (positives + 1) / (positives + 2) if calibration == _PLATT else 1.0
    targets[len(positive) :] = 1 / (negatives + 2) if calibration == _PLATT else 0.0
    sample = (outputs - mean) / deviation, targets, weights
    if calibration == _EARLY_STOPPED:
        slope, offset = _early_stopped_bfgs(sample, base_rate)
    else:
        slope, offset = _newton(sample, base_rate)
    if calibration == _PLATT and slope < 0:
        # A held-out row of a rare class faces a machine that hardly knows the class. That can
        # invert the fit, though the final machine is not inverted.
        return 0.0, base_rate
    return slope / deviation, offset - slope * mean / deviation


@njit(cache=True)
def _log_loss(sample: _Sample, slope: float, offset: float) -> _Loss:
    """Return the penalised log loss, and its derivatives by slope and by offset."""
    z, targets, weights = sample
    value = _RIDGE * slope * slope
    by_slope = 2 * _RIDGE * slope
    by_offset = 0.0
    for row in range(len(z)):
        logit = slope * z[row] + offset
        tail = math.exp(-abs(logit))
        value += weights[row] * (max(logit, 0.0) - targets[row] * logit + math.log1p(tail))
        probability = (1.0 if logit > 0 else tail) / (1 + tail)
        error = weights[row] * (probability - targets[row])
        by_slope += error * z[row]
        by_offset += error
    return value, by_slope, by_offset


@njit(cache=True)
def _backtrack(
    sample: _Sample,
    slope: float,
    offset: float,
    loss: _Loss,
    d_slope: float,
    d_offset: float,
) -> tuple[float, float, _Loss]:
    """Halve a step until the Armijo condition holds. Return the step and the loss after it."""
    value, by_slope, by_offset = loss
    for _ in range(60):
        after = _log_loss(sample, slope + d_slope, offset + d_offset)
        promised = by_slope * d_slope + by_offset * d_offset
        if after[0] <= value + _ARMIJO * promised:
            return d_slope, d_offset, after
        d_slope /= 2
        d_offset /= 2
    return 0.0, 0.0, loss


@njit(cache=True)
def _early_stopped_bfgs(sample: _Sample, offset: float) -> tuple[float, float]:
    """Fit a slope and an offset by BFGS. Like WEKA's, it halts early on a separable pair."""
    slope = 0.0
    # The estimate of the inverse Hessian, where s is the slope and o the offset.
    inverse_ss = 1.0
    inverse_so = 0.0
    inverse_oo = 1.0
    loss = _log_loss(sample, slope, offset)
    for _ in range(_MAX_ITERATIONS):
        _value, by_slope, by_offset = loss
        d_slope = -(inverse_ss * by_slope + inverse_so * by_offset)
        d_offset = -(inverse_so * by_slope + inverse_oo * by_offset)
        d_slope, d_offset, loss = _backtrack(sample, slope, offset, loss, d_slope, d_offset)
        slope += d_slope
        offset += d_offset

        # How the gradient changed along the step.
        change_s = loss[1] - by_slope
        change_o = loss[2] - by_offset
        curvature = d_slope * change_s + d_offset * change_o
        slope_rests = abs(d_slope) < 1e-6 * max(abs(slope), 1.0)
        offset_rests = abs(d_offset) < 1e-6 * max(abs(offset), 1.0)
        if (slope_rests and offset_rests) or abs(curvature) < 2e-8:
            break

        # The step that the estimate would have expected for that change, and BFGS's update.
        expected_s = inverse_ss * change_s + inverse_so * change_o
        expected_o = inverse_so * change_s + inverse_oo * change_o
        stretch = 1 + (change_s * expected_s + change_o * expected_o) / curvature
        inverse_ss += (stretch * d_slope * d_slope - 2 * d_slope * expected_s) / curvature
        cross = stretch * d_slope * d_offset - d_slope * expected_o - d_offset * expected_s
        inverse_so += cross / curvature
        inverse_oo += (stretch * d_offset * d_offset - 2 * d_offset * expected_o) / curvature
    return slope, offset


@njit(cache=True)
def _newton(sample: _Sample, offset: float) -> tuple[float, float]:
    """Fit a slope and an offset by Newton's method, to the optimum."""
    outputs, _targets, weights = sample
    slope = 0.0
    loss = _log_loss(sample, slope, offset)
    for _ in range(_MAX_ITERATIONS):
        # The Hessian, where s is the slope and o the offset.
        hessian_ss = 2 * _RIDGE
        hessian_so = 0.0
        hessian_oo = 1e-14
        for row, output in enumerate(outputs):
            tail = math.exp(-abs(slope * output + offset))
            variance = weights[row] * tail / (1 + tail) ** 2
            hessian_ss += variance * output**2
            hessian_so += variance * output
            hessian_oo += variance
        determinant = hessian_ss * hessian_oo - hessian_so * hessian_so
        _value, by_slope, by_offset = loss
        d_slope = (hessian_so * by_offset - hessian_oo * by_slope) / determinant
        d_offset = (hessian_so * by_slope - hessian_ss * by_offset) / determinant
        d_slope, d_offset, loss = _backtrack(sample, slope, offset, loss, d_slope, d_offset)
        slope += d_slope
        offset += d_offset
        if max(abs(d_slope), abs(d_offset)) < 1e-6:
            break
    return slope, offset
