"""How near the top of a ranking the relevant labels stand."""

from functools import cache, partial

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.measures.base import Loss
from mlregret.core.measures.rank import Ranking, standings


class TopPlaces(Ranking):
    marginals_suffice = True


@cache
def precision_at(k: int) -> Loss:
    """Return the loss 1 - (relevant labels in the top k places) / k. Tied labels share places.

    >>> precision_at(2)([[1, 0, 0], [1, 1, 0]], [[0.9, 0.5, 0.1], [0.9, 0.5, 0.1]])
    0.25
    """
    if k < 1:
        raise InputError(f"precision at k needs k of at least 1, not {k}")
    name = f"precision_at_{k}"
    of_rows = partial(_missed_places, k)
    title = f"precision at {k}"
    return TopPlaces(name, of_rows, True, False, title=title, is_gain=True, on_known_part=True)


def _missed_places(k: int, truth: LabelMatrix, scores: FloatMatrix) -> FloatVector:
    truth, above, level, _, _ = standings(truth, scores)
    return 1 - (truth * np.clip((k - above) / (level - above), 0, 1)).sum(axis=1) / k


def _one_minus_average_precision(truth: LabelMatrix, scores: FloatMatrix) -> FloatVector:
    truth, _, level, _, relevant = standings(truth, scores)
    return (truth * (1 - relevant / level)).sum(axis=1) / np.maximum(truth.sum(axis=1), 1)


def _depth(truth: LabelMatrix, scores: FloatMatrix) -> FloatVector:
    lowest = np.where(truth == 1, scores, np.inf).min(axis=1, keepdims=True)
    return (scores >= lowest).sum(axis=1) * truth.max(axis=1)


one_error = TopPlaces(
    "one_error", partial(_missed_places, 1), True, False, title="one-error", on_known_part=True
)
coverage = Ranking("coverage", _depth, True, False, title="coverage", on_known_part=True)
average_precision = Ranking(
    "average_precision",
    _one_minus_average_precision,
    _binary_prediction=False,
    title="average precision",
    is_gain=True,
    on_known_part=True,
)
