"""Two ways from the one-vs-one machines' outputs to class probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from mlregret.core.array_checks import check_shape, require
from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector, Matrix
from mlregret.core.messages import progress
from mlregret.learners.saving.stored import stored
from mlregret.learners.svm.coupling import Limits, couple, couple_least_squares, weighted_wins
from mlregret.learners.svm.machines import PairMachines, fit_machines
from mlregret.learners.svm.sigmoids import apply_sigmoids, fit_sigmoids

_INNER_FOLDS = 5  # whose held-out outputs Platt's sigmoids are fitted to
_TOLERANCE = 1e-3  # Hastie-Tibshirani coupling stops once no probability moves by more
_MAX_ITERATIONS = 100_000  # or else after so many
_SCALE = 2.0**30  # keeps its products of four sums of probabilities within single precision
# Two floors keep 0/0 out where a sigmoid saturates.
_FLOOR = 1e-15  # the least probability of a class
_PAIR_FLOOR = 1e-7  # the least probability within a pair
#: The slopes and the offsets, each by [i, j], as `fit_sigmoids` returns them.
Sigmoids = tuple[FloatMatrix, FloatMatrix]


@stored("weka_calibration", "sigmoids", "counts", "limits")
class WekaCalibration:
    """Turns outputs into class probabilities as WEKA does.

    Sigmoids are fitted to the training outputs, and Hastie-Tibshirani coupling follows.
    """

    sigmoids: Sigmoids  #: from a pair's output to its probability
    counts: FloatVector  #: the weight of each class's training rows
    limits: Limits  #: of the coupling

    def __init__(
        self, own_outputs: FloatMatrix, y: IntVector, weights: FloatVector, optimiser: str
    ) -> None:
        self.sigmoids = fit_sigmoids(own_outputs, y, weights, optimiser)
        self.counts = np.bincount(y, weights).astype(float)
        self.limits = _TOLERANCE, _MAX_ITERATIONS, _FLOOR, _SCALE

    def check_stored(self) -> None:
        """Refuse loaded counts of other classes, and limits at which coupling would never stop."""
        check_shape(self.counts, len(self.sigmoids[0]))
        tolerance, max_iterations, _, _ = self.limits
        require(tolerance > 0 and max_iterations > 0, "the coupling has no limit")

    def evidence(self, outputs: FloatArray) -> FloatMatrix:
        """Reduce a block of outputs, which is overwritten, to one number per row and class."""
        slopes, offsets = self.sigmoids
        return weighted_wins(apply_sigmoids(outputs, slopes, offsets), self.counts)

    def probabilities(self, evidence: FloatMatrix) -> FloatMatrix:
        """Couple the rows' `evidence` into the classes' probabilities."""
        return couple(evidence, self.counts, self.limits)


class _InnerFit(NamedTuple):
    """The machines of one inner fold, and the held-out rows that they can judge."""

    machines: PairMachines  #: fitted on the other folds
    classes: IntVector  #: those that it saw
    rows: IntVector  #: the held-out rows of those classes
    y: IntVector  #: their positions in `classes`


@stored("platt_calibration", "sigmoids", "exponent", "pair_floor", "floor")
class PlattCalibration:
    """Turns outputs into class probabilities as Platt and libsvm do.

    Sigmoids with smoothed targets are fitted to cross-validated outputs, and least-squares coupling
    follows.

    Smoothing leaves every rare class a little probability, and with dozens of them the result is
    too flat. One exponent, fitted to the same held-out rows, corrects that.
    """

    sigmoids: Sigmoids  #: from a pair's output to its probability
    pair_floor: float  #: the least probability within a pair
    floor: float  #: the least probability of a class, before the exponent
    exponent: float  #: to which the coupled probabilities are raised

    def __init__(
        self,
        X: Matrix,
        y: IntVector,
        C: float,
        gram: FloatMatrix | None,
        weights: FloatVector,
        shuffled: IntVector,
    ) -> None:
        """Fit on inner folds, which are dealt from the rows in the order `shuffled`."""
        outputs, fits = _cross_validate(X, y, C=C, gram=gram, weights=weights, shuffled=shuffled)
        self.sigmoids = fit_sigmoids(outputs, y, weights, "platt")
        self.pair_floor = _PAIR_FLOOR
        self.floor = _FLOOR
        self.exponent = self._likeliest_exponent(X, weights, fits) if fits else 1.0

    def evidence(self, outputs: FloatArray) -> FloatMatrix:
        """Reduce a block of outputs, which is overwritten, to each class's log probability."""
        return self._log_probabilities(outputs, self.sigmoids)

    def probabilities(self, evidence: FloatMatrix) -> FloatMatrix:
        """Sharpen the rows' `evidence` by the exponent, and return the classes' probabilities."""
        return softmax(self.exponent * evidence, axis=1)

    def _likeliest_exponent(self, X: Matrix, weights: FloatVector, fits: list[_InnerFit]) -> float:
        """Return the exponent under which the inner fits' held-out rows are likeliest."""
        slopes, offsets = self.sigmoids
        logs_by_fit = []
        for fit in fits:
            pairs = np.ix_(fit.classes, fit.classes)
            sigmoids = slopes[pairs], offsets[pairs]
            blocks = fit.machines.outputs(X[fit.rows])
            logs = [self._log_probabilities(block, sigmoids) for block in blocks]
            logs_by_fit.append(np.vstack(logs))

        def log_loss(exponent: float) -> float:
            total = 0.0
            for fit, logs in zip(fits, logs_by_fit, strict=True):
                sharpened = log_softmax(exponent * logs, axis=1)
                of_own_class = sharpened[np.arange(len(fit.y)), fit.y]
                total += (weights[fit.rows] * of_own_class).sum()
            return -total

        return float(minimize_scalar(log_loss, bounds=(0.25, 8), options={"xatol": 1e-3}).x)

    def _log_probabilities(self, outputs: FloatArray, sigmoids: Sigmoids) -> FloatMatrix:
        slopes, offsets = sigmoids
        pairwise = apply_sigmoids(outputs, slopes, offsets)
        return np.log(couple_least_squares(pairwise, self.pair_floor, self.floor))


def _cross_validate(
    X: Matrix,
    y: IntVector,
    C: float,
    gram: FloatMatrix | None,
    weights: FloatVector,
    shuffled: IntVector,
) -> tuple[FloatMatrix, list[_InnerFit]]:
    """Return held-out outputs, in the form of `PairMachines.own_outputs`, and the inner fits."""
    classes = y.max() + 1
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    outputs = np.empty((len(y), classes))
    fits = []
    for fold in range(min(_INNER_FOLDS, len(y))):
        progress("Calibrating", fold, _INNER_FOLDS)
        held = by_class[fold::_INNER_FOLDS]
        kept = np.setdiff1d(shuffled, held)
        seen, kept_y = np.unique(y[kept], return_inverse=True)
        # A machine that lacks one of its two classes gives the other a margin of 1.
        is_seen = np.isin(np.arange(classes), seen).astype(float)
        outputs[held] = is_seen[y[held], None] - is_seen
        held = held[np.isin(y[held], seen)]
        if len(seen) < 2 or not len(held):
            continue
        kept_gram = None if gram is None else gram[np.ix_(kept, kept)]
        machines = fit_machines(X[kept], kept_y, C=C, gram=kept_gram, row_weights=weights[kept])
        held_y = np.searchsorted(seen, y[held])
        outputs[np.ix_(held, seen)] = machines.own_outputs(X[held], held_y)
        fits.append(_InnerFit(machines=machines, classes=seen, rows=held, y=held_y))
    return outputs, fits
