"""Two ways from the one-vs-one machines' outputs to class probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector, Matrix
from mlregret.core.messages import progress
from mlregret.learners.saving.stored import stored
from mlregret.learners.svm.coupling import couple, couple_least_squares, weighted_wins
from mlregret.learners.svm.machines import PairMachines, fit_machines
from mlregret.learners.svm.sigmoids import apply_sigmoids, fit_sigmoids

_INNER_FOLDS = 5
_TOLERANCE = 1e-3
_MAX_ITERATIONS = 100_000  # at which Hastie-Tibshirani coupling stops
_SCALE = 2.0**30  # keeps its products of four sums of probabilities within single precision
# The least probability of a class, and within a pair. They keep 0/0 out where a sigmoid saturates.
_FLOOR = 1e-15
_PAIR_FLOOR = 1e-7


@stored("weka_calibration", "sigmoids", "counts", "limits")
class WekaCalibration:
    """Sigmoids fitted to the training outputs, then Hastie-Tibshirani coupling."""

    def __init__(
        self, own_outputs: FloatMatrix, y: IntVector, weights: FloatVector, optimiser: str
    ) -> None:
        self.sigmoids = fit_sigmoids(own_outputs, y, weights, optimiser)
        self.counts: NDArray = np.bincount(y, weights)
        self.limits = _TOLERANCE, _MAX_ITERATIONS, _FLOOR, _SCALE

    def evidence(self, outputs: FloatArray) -> FloatMatrix:
        """Reduce a block of outputs, which is overwritten, to one number per row and class."""
        return weighted_wins(apply_sigmoids(outputs, *self.sigmoids), self.counts)

    def probabilities(self, evidence: FloatMatrix) -> FloatMatrix:
        return couple(evidence, self.counts, self.limits)


class _InnerFit(NamedTuple):
    machines: PairMachines
    classes: IntVector  #: those that it saw
    rows: IntVector  #: the held-out rows of those classes
    y: IntVector  #: their positions in `classes`


@stored("platt_calibration", "sigmoids", "exponent", "pair_floor", "floor")
class PlattCalibration:
    """Sigmoids with smoothed targets on cross-validated outputs, then least-squares coupling.

    Smoothing leaves every rare class a little probability, and with dozens of them the result is
    too flat. One exponent, fitted to the same held-out rows, corrects that.
    """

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
        by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
        outputs = np.empty((len(y), y.max() + 1))
        fits = []
        for fold in range(min(_INNER_FOLDS, len(y))):
            progress("Calibrating", fold, _INNER_FOLDS)
            held = by_class[fold::_INNER_FOLDS]
            kept = np.setdiff1d(shuffled, held)
            seen, kept_y = np.unique(y[kept], return_inverse=True)
            # A machine that lacks one of its two classes gives the other a margin of 1.
            known = np.isin(np.arange(y.max() + 1), seen).astype(float)
            outputs[held] = known[y[held], None] - known
            held = held[np.isin(y[held], seen)]
            if len(seen) > 1 and len(held):
                kept_gram = None if gram is None else gram[np.ix_(kept, kept)]
                machines = fit_machines(X[kept], kept_y, C, kept_gram, weights[kept])
                fits.append(_InnerFit(machines, seen, held, np.searchsorted(seen, y[held])))
                outputs[np.ix_(held, seen)] = machines.own_outputs(X[held], fits[-1].y)
        self.sigmoids = fit_sigmoids(outputs, y, weights, "platt")
        self.pair_floor = _PAIR_FLOOR
        self.floor = _FLOOR
        self.exponent = self._likeliest_exponent(X, weights, fits) if fits else 1.0

    def evidence(self, outputs: FloatArray) -> FloatMatrix:
        return self._log_probabilities(outputs, *self.sigmoids)

    def probabilities(self, evidence: FloatMatrix) -> FloatMatrix:
        return softmax(self.exponent * evidence, axis=1)

    def _likeliest_exponent(self, X: Matrix, weights: FloatVector, fits: list[_InnerFit]) -> float:
        held_out = []
        for fit in fits:
            sigmoids = [part[np.ix_(fit.classes, fit.classes)] for part in self.sigmoids]
            blocks = fit.machines.outputs(X[fit.rows])
            logs = np.vstack([self._log_probabilities(block, *sigmoids) for block in blocks])
            held_out.append((logs, fit.y, weights[fit.rows]))

        def log_loss(exponent: float) -> float:
            return -sum(
                (weight * log_softmax(exponent * logs, axis=1)[np.arange(len(y)), y]).sum()
                for logs, y, weight in held_out
            )

        return float(minimize_scalar(log_loss, bounds=(0.25, 8), options={"xatol": 1e-3}).x)

    def _log_probabilities(self, outputs: FloatArray, *sigmoids: FloatMatrix) -> FloatMatrix:
        pairwise = apply_sigmoids(outputs, *sigmoids)
        return np.log(couple_least_squares(pairwise, self.pair_floor, self.floor))
