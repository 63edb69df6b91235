"""The one-vs-one SVM, with votes and coupled probabilities."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import FloatMatrix, Matrix, Seed
from mlregret.core.errors import InputError
from mlregret.learners.inputs import Classes, Weights
from mlregret.learners.saving.stored import stored
from mlregret.learners.single_label import BaseLearner
from mlregret.learners.svm.calibration import PlattCalibration, WekaCalibration
from mlregret.learners.svm.linear import gram_matrix, row_weights
from mlregret.learners.svm.machines import PairMachines, fit_machines, most_votes
from mlregret.learners.svm.sigmoids import CALIBRATIONS


@stored("pairwise_svm", "_machines", "_calibration")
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

    _machines: PairMachines  #: the SVMs of all the pairs
    _calibration: PlattCalibration | WekaCalibration  #: turns their outputs into probabilities

    def __init__(
        self, C: float = 1.0, calibration: str = "early_stopped", random_state: Seed = None
    ) -> None:
        self.C = C
        self.calibration = calibration
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: Weights = None) -> Self:
        """Fit the machines and sigmoids.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        y : array
            The class of each row.
        sample_weight : array or None
            How much each row counts in the machines, the sigmoids and the coupling.
        """
        if self.calibration not in CALIBRATIONS:
            raise InputError(f"calibration must be one of {CALIBRATIONS}, not {self.calibration!r}")
        X, y = self._training_data(X, y)
        # libsvm takes the rows class by class, and so reads the Gram matrix in runs.
        order = np.argsort(y, kind="stable")
        X = X[order]
        y = y[order]
        weights = row_weights(sample_weight, len(y))[order]
        gram = gram_matrix(X)
        self._machines = fit_machines(X, y, C=self.C, gram=gram, row_weights=weights)
        if self.calibration == "platt":
            # The rows are shuffled as they were given, and then found in their sorted places.
            permutation = check_random_state(self.random_state).permutation(len(y))
            shuffled = order.argsort()[permutation]
            self._calibration = PlattCalibration(
                X, y, C=self.C, gram=gram, weights=weights, shuffled=shuffled
            )
        else:
            outputs = self._machines.own_outputs(X, y, gram)
            self._calibration = WekaCalibration(outputs, y, weights, optimiser=self.calibration)
        return self

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        classes = len(self.classes_)
        for of_pairs in (self._machines.intercepts, *self._calibration.sigmoids):
            check_shape(of_pairs, classes, classes)

    def predict(self, X: Matrix) -> Classes:
        """Return each row's class with most votes, or the first of several.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        """
        X = self._features(X)
        winners = [most_votes(outputs) for outputs in self._machines.outputs(X)]
        return self.classes_[np.concatenate(winners)]

    def predict_proba(self, X: Matrix) -> FloatMatrix:
        """Couple the pairs' probabilities into one for each class, as rows by classes.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        """
        _, probabilities = self.predict_with_proba(X)
        return probabilities

    def predict_with_proba(self, X: Matrix) -> tuple[Classes, FloatMatrix]:
        """Return what `predict` and `predict_proba` give, from one pass over the machines."""
        X = self._features(X)
        winners = []
        evidence = []
        for outputs in self._machines.outputs(X):
            winners.append(most_votes(outputs))
            evidence.append(self._calibration.evidence(outputs))
        probabilities = self._calibration.probabilities(np.vstack(evidence))
        return self.classes_[np.concatenate(winners)], probabilities
