"""Label powerset, on scikit-multilearn's transformation."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator
from skmultilearn import problem_transform

from mlregret.core.array_checks import check_indices, check_shape
from mlregret.core.arrays import Features, LabelMatrix, Matrix, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import LossLike
from mlregret.learners.base import LearnerWrapper
from mlregret.learners.delegation import (
    fit_unless_constant,
    offers,
    output_of,
    weight_parameters,
    without_nan,
)
from mlregret.learners.fixed_answers import own_choice, under_rank_losses
from mlregret.learners.inputs import Groups, Weights
from mlregret.learners.saving.stored import stored


@stored("label_powerset", "estimator_", "label_sets_", "frequencies_")
class LabelPowerset(LearnerWrapper):
    """One class per label set seen in training, which suits subset 0/1 loss.

    It predicts the classifier's own choice under every loss on label sets.

    Parameters
    ----------
    estimator : multi-class classifier
        The learner.
    loss : name, Loss or function
        What `predict` minimises unless told otherwise.
    validate : bool
        Also fit on two thirds of the rows, so that any loss can tune thresholds on the rest.
    random_state : int, RandomState or None
        Draws those rows.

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

    _fixed_answers = {"labels": own_choice} | under_rank_losses(own_choice)

    def __init__(
        self,
        estimator: BaseEstimator,
        loss: LossLike = "subset",
        validate: bool = False,
        random_state: Seed = None,
    ) -> None:
        super().__init__(estimator, loss=loss, validate=validate, random_state=random_state)

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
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

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        check_shape(self.label_sets_, len(self.frequencies_), len(self.classes_))
        check_indices(getattr(self.estimator_, "classes_", []), len(self.label_sets_))

    def _estimate(self, X: Features) -> Estimate:
        if not self._has_probabilities():
            return Estimate(predicted=self._choose(X))
        if offers(self.estimator_, "predict_with_proba"):
            classes, probabilities = self.estimator_.predict_with_proba(X)
            return self._as_estimate(probabilities, self.label_sets_[classes])
        return self._as_estimate(self.estimator_.predict_proba(X), self._choose(X))

    def _predictive(self, X: Features) -> Estimate:
        if not self._has_probabilities():
            return self.estimate(X)
        X = self._features(X)
        return self._completed(self._as_estimate(self.estimator_.predict_proba(X)))

    def _as_estimate(self, probabilities: Matrix, predicted: LabelMatrix | None = None) -> Estimate:
        probabilities = without_nan(probabilities, self.estimator_, "predict_proba")
        return Estimate(
            predicted=predicted,
            label_sets=self.label_sets_,
            frequencies=self.frequencies_,
            probabilities=np.asarray(probabilities, dtype=float),
        )

    def _choose(self, X: Features) -> LabelMatrix:
        return self.label_sets_[output_of(self.estimator_, "predict", X)]
