"""How far mean losses would move with another sample of rows, or of groups of rows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, LabelMatrix
from mlregret.core.measures import Loss
from mlregret.core.measures.base import OfWeights
from mlregret.core.measures.thresholded_f1 import outcomes

RESAMPLES = 400
#: Folds train on each other's test rows, so their errors are correlated. For a fit that follows
#: noise, that doubles the variance of the part of a 0/1 prediction that is linear in the training
#: labels, which is 2/π of it. A stable fit has less.
CROSS_VALIDATION_FACTOR = 1 + 2 / math.pi
#: With more degrees of freedom than this, Student's quantiles are the normal ones within 1%.
_MANY = 200


class FoldLoss(NamedTuple):
    """One method's loss on one fold, and the evidence on its spread."""

    value: float
    rows: IntVector  #: those that the measure could use
    #: For a mean, the loss of each row.
    terms: FloatVector | None = None
    #: Otherwise, 2 by resamples: the loss, and the resample's size over the fold's.
    resampled: FloatMatrix | None = None


def draws(units: IntVector, seed: Sequence[int], resamples: int) -> Iterator[IntVector]:
    """Yield how often each row counts, drawing each unit (row or group) a Poisson number of times.

    The draws depend on the seed and the units alone, so methods are paired.
    """
    random = np.random.default_rng(seed)
    count = units.max() + 1
    return (random.poisson(size=count)[units] for _ in range(resamples))


def resampler(loss: Loss, truth: LabelMatrix, prediction: LabelMatrix) -> OfWeights:
    """Return the loss as a function of how often each row counts."""
    from scipy import sparse

    if loss.weighted:
        return loss.weighted(truth, np.asarray(prediction, dtype=float))
    of_counts = loss.of_counts
    if not of_counts:
        return lambda times: loss(truth.repeat(times, axis=0), prediction.repeat(times, axis=0))
    cells = sparse.vstack([sparse.csr_array(kind.T) for kind in outcomes(truth, prediction)])
    counts = cells.astype(float)  # (outcomes by labels) by rows

    def of_times(times: IntVector) -> float:
        hits, false_alarms, misses = (counts @ times).reshape(3, -1)
        return float(of_counts(hits, false_alarms, misses))

    return of_times


def covariance(
    methods: Sequence[Sequence[FoldLoss]], groups: IntVector | None, synthetic: bool
) -> list[list[float]]:
    """Return the covariance matrix of the methods' means over the folds of one repeat."""
    if synthetic:  # the folds are independent samples
        values = np.array([[fold.value for fold in folds] for folds in methods])
        centred = values - values.mean(axis=1, keepdims=True)
        return _products(centred, divisor=centred.shape[1])
    divisor = 1 / CROSS_VALIDATION_FACTOR if is_widened(methods[0], groups) else 1
    if methods[0][0].terms is None:  # no mean over rows, so the resamples show the spread
        values = np.array([_resampled_means(folds) for folds in methods])
        return _products(values - values.mean(axis=1, keepdims=True), divisor)

    weights = _weights(methods[0])
    units = _units(methods[0], groups)
    values = np.array([np.hstack([np.asarray(fold.terms) for fold in folds]) for folds in methods])
    centred = weights * (values - (weights * values).mean(axis=1, keepdims=True))
    if units is None:
        return _products(centred, divisor=len(weights))
    # Centring takes most from a large group's total. Bell and McCaffrey's factor gives it back.
    shares = np.bincount(units, weights) / weights.sum()
    count = units.max() + 1
    scale = np.sqrt((count - 1) / (1 - shares)) / len(weights)
    group_totals = np.array([np.bincount(units, weights=row) * scale for row in centred])
    return _products(group_totals, divisor)


def is_widened(folds: Sequence[FoldLoss], groups: IntVector | None) -> bool:
    """Say whether CROSS_VALIDATION_FACTOR applies. Errors by row stay usual, to be comparable."""
    return len(folds) > 1 and _units(folds, groups) is not None


def degrees_of_freedom(folds: Sequence[FoldLoss], groups: IntVector | None) -> float | None:
    """Return the effective number of rows or groups less one, or None if they are many."""
    weights = _weights(folds)
    units = _units(folds, groups)
    sizes = weights if units is None else np.bincount(units, weights)
    freedom = max(float(sizes.sum() ** 2 / (sizes**2).sum()) - 1, 1)
    return freedom if freedom <= _MANY else None


def _weights(folds: Sequence[FoldLoss]) -> FloatVector:
    """Weigh the test rows so that each fold counts equally."""
    sizes = np.array([len(fold.rows) for fold in folds])
    if np.ptp(sizes) <= 1:  # as equal as folds can be
        return np.ones(sizes.sum())
    return np.repeat(sizes.mean() / sizes, sizes)


def _units(folds: Sequence[FoldLoss], groups: IntVector | None) -> IntVector | None:
    """Number each test row's group from 0. Return None for a single group: it has no spread."""
    if groups is None:
        return None
    test_rows = np.hstack([fold.rows for fold in folds])
    _, units = np.unique(groups[test_rows], return_inverse=True)
    return units if units.any() else None


def _resampled_means(folds: Sequence[FoldLoss]) -> FloatVector:
    """Return each resample's mean over the folds, leaving out one that drew no row at all."""
    values, sizes = np.stack([np.asarray(fold.resampled) for fold in folds], axis=1)
    drawn = sizes.any(axis=0)
    return np.average(values[:, drawn], weights=sizes[:, drawn], axis=0)


def _products(centred: FloatMatrix, divisor: float) -> list[list[float]]:
    """Return the sample covariance of each pair of centred rows, over `divisor`."""
    # Pair by pair, so that adding a method cannot change another's last digit.
    freedom = max(centred.shape[1] - 1, 1)
    return [[float((a * b).sum() / freedom / divisor) for b in centred] for a in centred]
