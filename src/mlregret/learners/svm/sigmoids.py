"""One sigmoid per pair of classes, turning a machine's output into a probability.

No library has the paper's early stop. SVC's own sigmoids would put a pickle in saved models.
"""

import math

import numpy as np
from numba import njit

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector
from mlregret.core.messages import progress

CALIBRATIONS = ("early_stopped", "converged", "platt")
_EARLY_STOPPED, _CONVERGED, _PLATT = range(3)
_RIDGE = 1e-8
_ARMIJO = 1e-4
_MAX_ITERATIONS = 200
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
    slopes, offsets = np.zeros((2, classes, classes))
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
        slopes[i, j] = slopes[j, i] = slope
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
def _log_loss(sample: _Sample, slope: float, offset: float) -> tuple[float, float, float]:
    """Return the penalised log loss, and its derivatives by slope and by offset."""
    z, targets, weights = sample
    value = _RIDGE * slope * slope
    by_slope = 2 * _RIDGE * slope
    by_offset = 0.0
    for row in range(len(z)):
        logit = slope * z[row] + offset
        tail = math.exp(-abs(logit))
        value += weights[row] * (max(logit, 0.0) - targets[row] * logit + math.log1p(tail))
        error = weights[row] * ((1.0 if logit > 0 else tail) / (1 + tail) - targets[row])
        by_slope += error * z[row]
        by_offset += error
    return value, by_slope, by_offset


@njit(cache=True)
def _backtrack(
    sample: _Sample,
    at: tuple[float, float],
    loss: tuple[float, float, float],
    direction: tuple[float, float],
) -> tuple[float, float, tuple[float, float, float]]:
    """Halve a step until the Armijo condition holds. Returns the step and the loss after it."""
    da, db = direction
    for _ in range(60):
        after = _log_loss(sample, at[0] + da, at[1] + db)
        if after[0] <= loss[0] + _ARMIJO * (loss[1] * da + loss[2] * db):
            return da, db, after
        da = da / 2
        db = db / 2
    return 0.0, 0.0, loss


@njit(cache=True)
def _early_stopped_bfgs(sample: _Sample, b: float) -> tuple[float, float]:
    """Fit a slope and an offset by BFGS. Like WEKA's, it halts early on a separable pair."""
    a = 0.0
    haa = 1.0
    hab = 0.0
    hbb = 1.0  # the inverse Hessian's estimate
    loss = _log_loss(sample, a, b)
    for _ in range(_MAX_ITERATIONS):
        direction = -(haa * loss[1] + hab * loss[2]), -(hab * loss[1] + hbb * loss[2])
        da, db, after = _backtrack(sample, (a, b), loss, direction)
        ga = after[1] - loss[1]
        gb = after[2] - loss[2]
        a = a + da
        b = b + db
        loss = after
        curvature = da * ga + db * gb
        tiny_step = abs(da) < 1e-6 * max(abs(a), 1.0) and abs(db) < 1e-6 * max(abs(b), 1.0)
        if tiny_step or abs(curvature) < 2e-8:
            break
        ua = haa * ga + hab * gb
        ub = hab * ga + hbb * gb
        stretch = 1 + (ga * ua + gb * ub) / curvature
        haa += (stretch * da * da - 2 * da * ua) / curvature
        hab += (stretch * da * db - da * ub - db * ua) / curvature
        hbb += (stretch * db * db - 2 * db * ub) / curvature
    return a, b


@njit(cache=True)
def _newton(sample: _Sample, b: float) -> tuple[float, float]:
    a = 0.0
    loss = _log_loss(sample, a, b)
    for _ in range(_MAX_ITERATIONS):
        haa = 2 * _RIDGE
        hab = 0.0
        hbb = 1e-14
        for row, value in enumerate(sample[0]):
            tail = math.exp(-abs(a * value + b))
            variance = sample[2][row] * tail / (1 + tail) ** 2
            haa = haa + variance * value**2
            hab = hab + variance * value
            hbb = hbb + variance
        determinant = haa * hbb - hab * hab
        direction = (
            (hab * loss[2] - hbb * loss[1]) / determinant,
            (hab * loss[1] - haa * loss[2]) / determinant,
        )
        da, db, loss = _backtrack(sample, (a, b), loss, direction)
        a = a + da
        b = b + db
        if max(abs(da), abs(db)) < 1e-6:
            break
    return a, b
