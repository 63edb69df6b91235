"""How near the top of a ranking the relevant labels stand."""

from functools import cache, partial

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.measures.base import Loss
from mlregret.core.measures.rank import Ranking, standings


class TopPlaces(Ranking):
    """A measure of how many of a ranking's first few labels are relevant."""

    marginals_suffice = True


@cache
def precision_at(k: int) -> Loss:
    """Return the loss 1 - (relevant labels in the top k places) / k. Tied labels share places.

    Parameters
    ----------
    k : int
        How many of the best-scored labels count.

    Examples
    --------
    >>> precision_at(2)([[1, 0, 0], [1, 1, 0]], [[0.9, 0.5, 0.1], [0.9, 0.5, 0.1]])
    0.25
    """
    if k < 1:
        raise InputError(f"precision at k needs k of at least 1, not {k}")
    return TopPlaces(
        f"precision_at_{k}",
        partial(_missed_places, k),
        _binary_prediction=False,
        title=f"precision at {k}",
        is_gain=True,
        on_known_part=True,
    )


def _missed_places(k: int, truth: LabelMatrix, scores: FloatMatrix) -> FloatVector:
    ranked = standings(truth, scores)
    tied = ranked.as_high - ranked.higher
    share_in_top = np.clip((k - ranked.higher) / tied, 0, 1)
    return 1 - (ranked.truth * share_in_top).sum(axis=1) / k


def _one_minus_average_precision(truth: LabelMatrix, scores: FloatMatrix) -> FloatVector:
    ranked = standings(truth, scores)
    precisions = ranked.relevant_as_high / ranked.as_high
    relevant = ranked.truth.sum(axis=1)
    return (ranked.truth * (1 - precisions)).sum(axis=1) / np.maximum(relevant, 1)


def _depth(truth: LabelMatrix, scores: FloatMatrix) -> FloatVector:
    """Count the labels down to the last relevant one. A row with none gets 0."""
    lowest = np.where(truth == 1, scores, np.inf).min(axis=1, keepdims=True)
    return (scores >= lowest).sum(axis=1) * truth.max(axis=1)


one_error = TopPlaces(
    "one_error",
    partial(_missed_places, 1),
    _binary_prediction=False,
    title="one-error",
    on_known_part=True,
)
coverage = Ranking(
    "coverage", _depth, _binary_prediction=False, title="coverage", on_known_part=True
)
average_precision = Ranking(
    "average_precision",
    _one_minus_average_precision,
    _binary_prediction=False,
    title="average precision",
    is_gain=True,
    on_known_part=True,
)
