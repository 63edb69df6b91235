"""Multi-label and multi-target losses.

Call a loss for its mean over the instances, or use its `per_instance`. An unknown label is NaN
in the truth, and is left out.

>>> from mlregret import losses
>>> truth, prediction = [[1, 0, 1], [0, 0, 1]], [[1, 0, 0], [0, 0, 1]]
>>> losses.subset(truth, prediction)
0.5
>>> losses.f1.per_instance(truth, prediction).round(3).tolist()
[0.333, 0.0]
"""

import numpy as np
from numpy.typing import ArrayLike

from mlregret.core.arrays import LabelMatrix, MatrixLike
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import aligned, as_matrix
from mlregret.core.measures import MEASURES, resolve
from mlregret.core.measures.base import Loss, LossLike  # noqa: F401
from mlregret.core.measures.curves import (
    macro_auc,
    macro_average_precision,
    micro_average_precision,
)
from mlregret.core.measures.declared import instancewise, measure, row_by_row
from mlregret.core.measures.f1 import f1
from mlregret.core.measures.jaccard import jaccard
from mlregret.core.measures.per_label import costs, decomposable, hamming, mean_over_targets
from mlregret.core.measures.probabilities import calibration_error, log_loss, squared_error
from mlregret.core.measures.rank import normalized_rank, rank
from mlregret.core.measures.retrieval import average_precision, coverage, one_error, precision_at
from mlregret.core.measures.subset import subset
from mlregret.core.measures.thresholded_f1 import macro_f1, micro_f1

__all__ = [
    "Loss",
    "average_precision",
    "calibration_error",
    "costs",
    "coverage",
    "decomposable",
    "f1",
    "hamming",
    "instancewise",
    "jaccard",
    "log_loss",
    "macro_auc",
    "macro_average_precision",
    "macro_f1",
    "measure",
    "micro_average_precision",
    "micro_f1",
    "normalized_rank",
    "one_error",
    "precision_at",
    "rank",
    "squared_error",
    "subset",
    "threshold",
]

# Pickles made by release 0.1 look for these names here.
_mean_over_targets = mean_over_targets
_row_by_row = row_by_row
BY_NAME = MEASURES


def __getattr__(name: str) -> Loss:
    """Give `precision_at_5` and its like."""
    if name.removeprefix("precision_at_").isdigit():
        return resolve(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def threshold(scores: MatrixLike, thresholds: ArrayLike = 0.5) -> LabelMatrix:
    """Return 1 where score >= threshold, with one threshold or one per target.

    Parameters
    ----------
    scores : array of shape (rows, targets)
        Numbers on any scale.
    thresholds : number, or one per target
        The lowest score that gives a 1.

    Examples
    --------
    >>> threshold([[0.5, 0.5]], [0.5, 0.6]).tolist()
    [[1, 0]]
    """
    thresholds = aligned(thresholds, scores, "thresholds")
    scores = as_matrix(scores, "scores")
    thresholds = np.asarray(thresholds, dtype=float)
    if thresholds.shape not in {(), scores.shape[1:]}:
        raise InputError(f"thresholds has shape {thresholds.shape} for {scores.shape[1]} targets")
    if np.isnan(scores).any() or np.isnan(thresholds).any():
        raise InputError("scores and thresholds must have no missing entries")
    return (scores >= thresholds).astype(int)
