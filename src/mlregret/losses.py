"""Multi-label and multi-target losses.

Call a loss for its mean over the instances, or use its `per_instance`. A missing entry is NaN.

>>> from mlregret import losses
>>> truth, prediction = [[1, 0, 1], [0, 0, 1]], [[1, 0, 0], [0, 0, 1]]
>>> losses.subset(truth, prediction)
0.5
>>> losses.f1.per_instance(truth, prediction).round(3).tolist()
[0.333, 0.0]
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels, as_matrix

__all__ = [
    "Loss",
    "decomposable",
    "f1",
    "hamming",
    "instancewise",
    "normalized_rank",
    "rank",
    "squared_error",
    "subset",
    "threshold",
]

ArrayLoss = Callable[[np.ndarray, np.ndarray], np.ndarray]
InstanceLoss = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class Loss:
    """A loss over matrices with one row per instance. Build one with `decomposable` or
    `instancewise`."""

    name: str
    _of_rows: ArrayLoss
    _binary_truth: bool = True
    _binary_prediction: bool = True
    _allows_missing: bool = False

    def per_instance(self, truth: Any, prediction: Any) -> np.ndarray:
        """One loss per row; NaN for a row with no observed entry."""
        truth = self._checked(truth, "truth", self._binary_truth, self._allows_missing)
        prediction = self._checked(prediction, "prediction", self._binary_prediction, False)
        if truth.shape != prediction.shape:
            raise InputError(
                f"{self.name} loss: truth has shape {truth.shape}, "
                f"but prediction has shape {prediction.shape}"
            )
        return self._of_rows(truth, prediction)

    def __call__(self, truth: Any, prediction: Any) -> float:
        """The mean over the instances that have an observed entry."""
        values = self.per_instance(truth, prediction)
        if self._allows_missing:
            values = values[~np.isnan(as_matrix(truth, "truth")).all(axis=1)]
        if not len(values):
            raise InputError(f"{self.name} loss: every entry of truth is missing")
        return float(values.mean())

    def __reduce__(self) -> str | tuple[Any, ...]:
        # A built-in loss survives cloning and pickling as itself, and so keeps its decoder.
        return self.name if BY_NAME.get(self.name) is self else (Loss, tuple(vars(self).values()))

    def _checked(self, values: Any, role: str, binary: bool, missing: bool) -> np.ndarray:
        name = f"{self.name} loss: {role}"
        matrix = as_matrix(values, name)
        absent = np.isnan(matrix)
        if absent.any() and not missing:
            raise InputError(f"{name} has missing entries, which this loss cannot leave out")
        if binary:
            as_labels(np.where(absent, 0, matrix), name)
        return matrix


def decomposable(target_loss: ArrayLoss | Sequence[ArrayLoss], name: str = "decomposable") -> Loss:
    """The mean of per-target losses over an instance's observed targets.

    Parameters
    ----------
    target_loss : function, or one function per target
        Maps a column of true values and a column of predictions to a column of losses.

    Examples
    --------
    >>> absolute = decomposable(lambda y, f: abs(y - f))
    >>> absolute([[1.0, float("nan"), 4.0]], [[2.0, 7.0, 4.0]])
    0.5
    """
    return Loss(name, partial(_mean_over_targets, target_loss), False, False, True)


def instancewise(function: InstanceLoss, name: str = "custom") -> Loss:
    """A loss from a function of one true and one predicted 0/1 vector.

    >>> missed = instancewise(lambda y, h: (y > h).sum())
    >>> missed([[1, 1, 0]], [[0, 0, 1]])
    2.0
    """
    return Loss(name, partial(_row_by_row, function))


def threshold(scores: Any, thresholds: Any = 0.5) -> np.ndarray:
    """Labels from scores: 1 where score >= threshold, with one threshold or one per target.

    >>> threshold([[0.5, 0.5]], [0.5, 0.6]).tolist()
    [[1, 0]]
    """
    scores, thresholds = as_matrix(scores, "scores"), np.asarray(thresholds, dtype=float)
    if thresholds.shape not in {(), scores.shape[1:]}:
        raise InputError(f"thresholds has shape {thresholds.shape} for {scores.shape[1]} targets")
    if np.isnan(scores).any() or np.isnan(thresholds).any():
        raise InputError("scores and thresholds must have no missing entries")
    return (scores >= thresholds).astype(int)


def _mean_over_targets(
    target_loss: ArrayLoss | Sequence[ArrayLoss], truth: np.ndarray, prediction: np.ndarray
) -> np.ndarray:
    targets = truth.shape[1]
    functions = [target_loss] * targets if callable(target_loss) else target_loss
    if len(functions) != targets:
        raise InputError(f"{len(functions)} per-target losses were given for {targets} targets")
    observed = ~np.isnan(truth)
    total = np.zeros(len(truth))
    for target, function in enumerate(functions):
        rows = observed[:, target]
        if rows.any():
            total[rows] += function(truth[rows, target], prediction[rows, target])
    counts = observed.sum(axis=1)
    return total / np.where(counts > 0, counts, np.nan)


def _row_by_row(function: InstanceLoss, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    pairs = zip(truth.astype(int), prediction.astype(int), strict=True)
    return np.array([float(function(y, h)) for y, h in pairs])


def _squared(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    return (truth - prediction) ** 2


def _any_mistake(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    return (truth != prediction).any(axis=1).astype(float)


def _one_minus_f1(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    sizes = truth.sum(axis=1) + prediction.sum(axis=1)
    return (truth != prediction).sum(axis=1) / np.maximum(sizes, 1)


def _misordered_pairs(truth: np.ndarray, scores: np.ndarray, tie: float = 0.5) -> np.ndarray:
    total = np.zeros(len(truth))
    for label in range(truth.shape[1]):
        own = scores[:, [label]]
        wrong = (scores > own) + tie * (scores == own)
        total += truth[:, label] * (wrong * (1 - truth)).sum(axis=1)
    return total


def _share_of_misordered_pairs(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    pairs = truth.sum(axis=1) * (1 - truth).sum(axis=1)
    return _misordered_pairs(truth, scores, tie=1) / np.maximum(pairs, 1)


#: The share of observed labels that are wrong.
hamming = Loss("hamming", partial(_mean_over_targets, np.not_equal), _allows_missing=True)
#: 1 unless every label is right.
subset = Loss("subset", _any_mistake)
#: 1 - F1. Two empty sets agree, so their loss is 0.
f1 = Loss("f1", _one_minus_f1)
#: The number of (relevant, irrelevant) pairs that the scores misorder. A tie counts a half.
rank = Loss("rank", _misordered_pairs, _binary_prediction=False)
#: The share of such pairs, with a tie counted whole: scikit-learn's `label_ranking_loss`.
normalized_rank = Loss("normalized_rank", _share_of_misordered_pairs, _binary_prediction=False)
#: Mean squared error over the observed targets, for multi-target regression.
squared_error = decomposable(_squared, "squared_error")

BY_NAME = {loss.name: loss for loss in (hamming, subset, f1, rank, normalized_rank, squared_error)}
LossLike = str | Loss | InstanceLoss


def resolve(loss: LossLike) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if callable(loss):
        return instancewise(loss)
    if loss not in BY_NAME:
        raise InputError(f"unknown loss {loss!r}: give a function or one of {', '.join(BY_NAME)}")
    return BY_NAME[loss]
