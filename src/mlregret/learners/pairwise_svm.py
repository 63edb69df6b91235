"""The one-vs-one SVM, with votes and coupled probabilities."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from mlregret.errors import InputError
from mlregret.learners.base import BaseLearner
from mlregret.learners.coupling import couple
from mlregret.learners.pair_machines import fit_machines
from mlregret.learners.sigmoids import CALIBRATIONS, fit_sigmoids
from mlregret.learners.svm import gram_matrix

_PLATT_FOLDS = 5


class PairwiseSVM(BaseLearner):
    """A linear SVM for each pair of classes. One fit gives both votes and probabilities.

    `predict` counts votes, so it can differ from the most probable class.

    Parameters
    ----------
    C : float
        The weight of the hinge loss.
    calibration : {"early_stopped", "converged", "platt"}
        How each pair's sigmoid is fitted: to the training outputs, stopping where WEKA does (the
        paper's method) or at the optimum; or to cross-validated outputs with Platt's targets.
    random_state : int, RandomState or None
        Draws the inner folds of "platt".

    Examples
    --------
    >>> X, y = [[0], [1], [4], [5], [8], [9]], list("aabbcc")
    >>> svm = PairwiseSVM().fit(X, y)
    >>> svm.predict([[4.5]]).tolist(), svm.predict_proba([[4.5]]).round(1).tolist()
    (['b'], [[0.0, 1.0, 0.0]])
    """

    def __init__(
        self, C: float = 1.0, calibration: str = "early_stopped", random_state: Any = None
    ) -> None:
        self.C = C
        self.calibration = calibration
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if self.calibration not in CALIBRATIONS:
            raise InputError(f"calibration must be one of {CALIBRATIONS}, not {self.calibration!r}")
        X, y = self._training_data(X, y)
        gram = gram_matrix(X)
        self._machines = fit_machines(X, y, self.C, gram)
        self._counts = np.bincount(y)
        if self.calibration == "platt":
            outputs = self._held_out_outputs(X, y, gram)
        else:
            outputs = self._machines.own_outputs(X, y, gram)
        self._slopes, self._offsets = fit_sigmoids(outputs, y, self.calibration)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class with most votes; the first of several."""
        X = self._features(X)
        wins_a_draw = np.tri(len(self.classes_), k=-1, dtype=bool).T
        votes = [
            ((outputs > 0) | ((outputs == 0) & wins_a_draw)).sum(axis=2)
            for outputs in self._machines.outputs(X)
        ]
        return self.classes_[np.vstack(votes).argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._features(X)
        blocks = []
        for outputs in self._machines.outputs(X):
            with np.errstate(over="ignore"):
                pairwise = 1 / (1 + np.exp(outputs * -self._slopes - self._offsets))
            blocks.append(couple(pairwise, self._counts))
        return np.vstack(blocks)

    def _held_out_outputs(self, X: Any, y: np.ndarray, gram: np.ndarray | None) -> np.ndarray:
        """Each row's own outputs, from machines that were fitted without it."""
        shuffled = check_random_state(self.random_state).permutation(len(y))
        by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
        outputs = np.empty((len(y), len(self.classes_)))
        for fold in range(min(_PLATT_FOLDS, len(y))):
            held = by_class[fold::_PLATT_FOLDS]
            kept = np.setdiff1d(shuffled, held)
            seen, kept_y = np.unique(y[kept], return_inverse=True)
            # A machine that lacks one of its two classes gives the other a margin of 1.
            known = np.isin(np.arange(len(self.classes_)), seen).astype(float)
            outputs[held] = known[y[held], None] - known
            held = held[np.isin(y[held], seen)]
            if len(seen) > 1 and len(held):
                kept_gram = None if gram is None else gram[np.ix_(kept, kept)]
                machines = fit_machines(X[kept], kept_y, self.C, kept_gram)
                held_y = np.searchsorted(seen, y[held])
                outputs[np.ix_(held, seen)] = machines.own_outputs(X[held], held_y)
        return outputs
