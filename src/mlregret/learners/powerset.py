"""Label powerset, on scikit-multilearn's transformation."""

import warnings
from typing import Any

import numpy as np
from skmultilearn import problem_transform

from mlregret.core.estimate import Estimate
from mlregret.core.measures import Loss, LossLike
from mlregret.learners.base import RANK_LOSSES, LearnerWrapper, is_one_of
from mlregret.learners.delegation import (
    fit_unless_constant,
    offers,
    output_of,
    weight_parameters,
    without_nan,
)


class LabelPowerset(LearnerWrapper):
    """One class per label set seen in training, which suits subset 0/1 loss.

    It predicts the classifier's own choice under every loss on label sets.

    Parameters
    ----------
    estimator : multi-class classifier
    loss, validate, random_state : as in `BinaryRelevance`

    Attributes
    ----------
    estimator_ : the fitted classifier; its class k is `label_sets_[k]`
    label_sets_ : array of shape (label sets, labels), in lexicographic order
    frequencies_ : each label set's share of the training rows

    Examples
    --------
    >>> from mlregret import PairwiseSVM
    >>> X, Y = [[0], [1], [3], [4]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> LabelPowerset(PairwiseSVM()).fit(X, Y).predict([[0], [5]]).tolist()
    [[0, 1], [1, 0]]
    """

    loss: LossLike = "subset"

    def __init__(
        self,
        estimator: Any,
        loss: LossLike = "subset",
        validate: bool = False,
        random_state: Any = None,
    ) -> None:
        super().__init__(estimator, loss, validate, random_state)

    def _fit(self, X: Any, Y: np.ndarray, sample_weight: Any, groups: Any) -> None:
        parameters = weight_parameters(self.estimator, sample_weight)
        # The transformation numbers label sets as it meets them. Sorted rows make the numbers,
        # and so the ties, independent of row order. Being dense, they store no zeros.
        order = np.lexsort(Y.T[::-1])
        transformation = problem_transform.LabelPowerset()
        classes = np.empty(len(Y), dtype=int)
        classes[order] = transformation.transform(Y[order])
        counts = np.bincount(classes, sample_weight)
        self.frequencies_ = counts / counts.sum()
        numbers = np.arange(len(counts))
        self.label_sets_ = transformation.inverse_transform(numbers).toarray().astype(np.int8)
        with warnings.catch_warnings():
            # Many rare classes are normal here, and no sign of a regression target.
            warnings.filterwarnings("ignore", "The number of unique classes")
            self.estimator_ = fit_unless_constant(self.estimator, X, classes, **parameters)

    def _estimate(self, X: Any) -> Estimate:
        if not self._has_probabilities():
            return Estimate(self._choose(X))
        if offers(self.estimator_, "predict_with_proba"):
            classes, probabilities = self.estimator_.predict_with_proba(X)
            return self._from(probabilities, self.label_sets_[classes])
        return self._from(self.estimator_.predict_proba(X), self._choose(X))

    def _predictive(self, X: Any) -> Estimate:
        if not self._has_probabilities():
            return self.estimate(X)
        X = self._features(X)
        return self._completed(self._from(self.estimator_.predict_proba(X)))

    def _from(self, probabilities: Any, predicted: np.ndarray | None = None) -> Estimate:
        probabilities = without_nan(probabilities, self.estimator_, "predict_proba")
        return Estimate(
            predicted,
            label_sets=self.label_sets_,
            frequencies=self.frequencies_,
            probabilities=np.asarray(probabilities, dtype=float),
        )

    def _keeps_choice(self, loss: Loss) -> bool:
        return loss.takes == "labels" or is_one_of(loss, RANK_LOSSES)

    def _choose(self, X: Any) -> np.ndarray:
        return self.label_sets_[output_of(self.estimator_, "predict", X)]
