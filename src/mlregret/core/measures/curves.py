"""Areas under the ROC and precision-recall curves, which rank each label's rows by their scores."""

from functools import partial

import numpy as np

from mlregret.core.arrays import FloatMatrix, IntVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.measures.base import OfWeights, Weighted, with_equal_weights
from mlregret.core.measures.rank import Ranking


class Area(Ranking):
    is_mean = False

    def optimal_prediction(self, distribution: Distribution, search: str) -> FloatMatrix:
        return self.best(distribution)


# scikit-learn would sort again for every resample, which is most of the time of `score`.
class _Curves:
    """Each label's cells, or all cells as one list, sorted once by falling score.

    An unknown cell is neither true nor false, and a label with no known cell is not counted.
    """

    def __init__(self, truth: LabelMatrix, scores: FloatMatrix, pooled: bool) -> None:
        rows = np.indices(truth.shape)[0]
        cells = [m.reshape(1, -1) if pooled else m.T for m in (rows, truth, scores)]
        order = (-cells[2]).argsort(axis=1)
        rows, truth, scores = (np.take_along_axis(m, order, axis=1) for m in cells)
        self.count = (~np.isnan(truth)).any(axis=1).sum()
        length = truth.shape[1]
        starts_tie = np.ones(truth.shape, dtype=bool)
        starts_tie[:, 1:] = scores[:, 1:] != scores[:, :-1]
        ties = np.append(np.flatnonzero(starts_tie), truth.size)
        true = np.flatnonzero(truth == 1)
        tie = ties.searchsorted(true, side="right")
        self.curve = true // length
        self.true_rows = rows[truth == 1].astype(int)
        self._false_rows = rows[truth == 0].astype(int)
        # For each true cell: where its curve starts, its tie starts and ends, and its curve ends.
        start = self.curve * length
        places = np.array([start, ties[tie - 1], ties[tie], start + length])
        self._true_before = true.searchsorted(places)
        self._false_before = np.flatnonzero(truth == 0).searchsorted(places)

    def counts(self, weights: IntVector) -> tuple[FloatMatrix, FloatMatrix]:
        """Weigh the true cells, and the false ones, that share a curve with each true cell.

        Both matrices have three rows: the cells that score higher, at least as high, and all.
        """
        true = np.append(0, weights[self.true_rows].cumsum())[self._true_before]
        false = np.append(0, weights[self._false_rows].cumsum())[self._false_before]
        return true[1:] - true[0], false[1:] - false[0]


def _one_minus_auc(curves: _Curves, weights: IntVector) -> float:
    (_, _, true), (higher, as_high, false) = curves.counts(weights)
    shares = weights[curves.true_rows] / np.maximum(true * false, 1)
    with_both = np.count_nonzero(np.bincount(curves.curve, true * false))
    return float((shares * (higher + as_high) / 2).sum() / with_both) if with_both else 0.5


def _one_minus_precision(curves: _Curves, weights: IntVector) -> float:
    (_, hits, true), (_, false_alarms, _) = curves.counts(weights)
    precisions = hits / np.maximum(hits + false_alarms, 1)
    recall_steps = weights[curves.true_rows] / np.maximum(true, 1)
    return float(1 - (precisions * recall_steps).sum() / curves.count)


def _macro_auc(truth: LabelMatrix, scores: FloatMatrix) -> OfWeights:
    return partial(_one_minus_auc, _Curves(truth, scores, pooled=False))


def _precision(truth: LabelMatrix, scores: FloatMatrix, pooled: bool) -> OfWeights:
    return partial(_one_minus_precision, _Curves(truth, scores, pooled))


def _area(name: str, title: str, weighted: Weighted) -> Area:
    of_matrices = partial(with_equal_weights, weighted)
    return Area(name, of_matrices, True, False, True, title=title, is_gain=True, weighted=weighted)


#: A label that is true in every row, or in none, is left out. If all are, the area is 0.5.
macro_auc = _area("macro_auc", "macro AUC", _macro_auc)
#: With no true cell the precision is 0, as in scikit-learn.
micro_average_precision = _area(
    "micro_average_precision", "micro average precision", partial(_precision, pooled=True)
)
#: A label that is true in no row has precision 0, as in scikit-learn.
macro_average_precision = _area(
    "macro_average_precision", "macro average precision", partial(_precision, pooled=False)
)
