"""Areas under the ROC and precision-recall curves, which rank each label's rows by their scores."""

from functools import partial

import numpy as np

from mlregret.core.arrays import FloatMatrix, IntMatrix, IntVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.measures.base import OfWeights, Weighted, with_equal_weights
from mlregret.core.measures.rank import Ranking


class Area(Ranking):
    """The area under a curve, which judges the scores of all the rows together."""

    is_mean = False

    def optimal_prediction(self, distribution: Distribution, search: str) -> FloatMatrix:
        """Return `best` for any `search`, since scores are not chosen among label sets."""
        return self.best(distribution)


# scikit-learn would sort again for every resample, which is most of the time of `score`.
class _Curves:
    """Each label's cells, or all cells as one list, sorted once by falling score.

    An unknown cell is neither true nor false, and a label with no known cell is not counted.
    """

    count: int  #: of the curves that have a known cell
    curve: IntVector  #: for each true cell, the curve that it is on
    true_rows: IntVector  #: the row of each true cell
    _false_rows: IntVector  #: the row of each false cell
    #: For each true cell, how many true cells come before each of four places: where its curve
    #: starts, where its tie starts, where its tie ends and where its curve ends.
    _true_before: IntMatrix
    _false_before: IntMatrix  #: the same, counting the false cells

    def __init__(self, truth: LabelMatrix, scores: FloatMatrix, pooled: bool) -> None:
        def as_curves(matrix: np.ndarray) -> np.ndarray:
            return matrix.reshape(1, -1) if pooled else matrix.T

        order = (-as_curves(scores)).argsort(axis=1)
        rows = np.take_along_axis(as_curves(np.indices(truth.shape)[0]), order, axis=1)
        truth = np.take_along_axis(as_curves(truth), order, axis=1)
        scores = np.take_along_axis(as_curves(scores), order, axis=1)

        # From here on, a place counts the cells of all the curves laid end to end.
        length = truth.shape[1]
        true_places = np.flatnonzero(truth == 1)
        false_places = np.flatnonzero(truth == 0)
        self.count = (~np.isnan(truth)).any(axis=1).sum()
        self.curve = true_places // length
        self.true_rows = rows[truth == 1].astype(int)
        self._false_rows = rows[truth == 0].astype(int)

        starts_tie = np.ones(truth.shape, dtype=bool)
        starts_tie[:, 1:] = scores[:, 1:] != scores[:, :-1]
        tie_starts = np.append(np.flatnonzero(starts_tie), truth.size)
        next_tie = tie_starts.searchsorted(true_places, side="right")
        curve_start = self.curve * length
        bounds = np.array(
            [curve_start, tie_starts[next_tie - 1], tie_starts[next_tie], curve_start + length]
        )
        self._true_before = true_places.searchsorted(bounds)
        self._false_before = false_places.searchsorted(bounds)

    def counts(self, weights: IntVector) -> tuple[FloatMatrix, FloatMatrix]:
        """Weigh the true cells, and the false ones, that share a curve with each true cell.

        Both matrices have three rows: the cells that score higher, at least as high, and all.
        """
        true = np.append(0, weights[self.true_rows].cumsum())[self._true_before]
        false = np.append(0, weights[self._false_rows].cumsum())[self._false_before]
        return true[1:] - true[0], false[1:] - false[0]


def _one_minus_auc(curves: _Curves, weights: IntVector) -> float:
    (_, _, all_true), (false_higher, false_as_high, all_false) = curves.counts(weights)
    pairs = all_true * all_false
    curves_with_pairs = np.count_nonzero(np.bincount(curves.curve, weights=pairs))
    if not curves_with_pairs:
        return 0.5
    shares = weights[curves.true_rows] / np.maximum(pairs, 1)
    misordered = shares * (false_higher + false_as_high) / 2  # a tie counts a half
    return float(misordered.sum() / curves_with_pairs)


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
    return Area(
        name,
        of_matrices,
        _binary_prediction=False,
        _allows_missing=True,
        title=title,
        is_gain=True,
        weighted=weighted,
    )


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
