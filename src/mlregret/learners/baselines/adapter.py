"""Any multi-label scikit-learn estimator as a method."""

from copy import deepcopy

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from mlregret.core.arrays import BoolVector, Features, FloatMatrix, IntVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels
from mlregret.learners.base import LearnerWrapper
from mlregret.learners.delegation import output_of, weight_parameters, without_nan
from mlregret.learners.fixed_answers import own_choice, under_rank_losses, under_set_losses
from mlregret.learners.inputs import Groups, Weights, row_count
from mlregret.learners.saving.stored import stored


def _finest_ranking(estimate: Estimate) -> FloatMatrix:
    """Return the estimate's probabilities, or else its scores, or else its predictions."""
    by_preference = estimate.marginals, estimate.scores, estimate.predicted
    return next(values for values in by_preference if values is not None)


@stored("any_estimator", "estimator_", "learned_", "first_row_")
class AnyEstimator(LearnerWrapper):
    """A method that keeps its estimator's predictions under Hamming loss, subset 0/1 loss and F1.

    Other losses use its `predict_proba`, or else its `decision_function`. If it refuses labels
    that are constant in training, it is fitted on the others. It must fit on a 0/1 matrix.
    """

    estimator_: BaseEstimator  #: the fitted copy of `estimator`
    learned_: BoolVector  #: the labels that it was fitted on
    first_row_: IntVector  #: of the training labels, which has the values of the constant ones

    _fixed_answers = under_set_losses(own_choice) | under_rank_losses(_finest_ranking)

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        parameters = weight_parameters(self.estimator, sample_weight)
        varying = Y.min(axis=0) < Y.max(axis=0)
        self.first_row_ = Y[0].copy()
        self.learned_ = np.ones_like(varying)
        # Unlike clone, this takes an estimator whose constructor changes its parameters.
        self.estimator_ = deepcopy(self.estimator)
        try:
            self.estimator_.fit(X, Y.astype(int), **parameters)
        except ValueError:
            if varying.all():
                raise
            self.learned_ = varying
            self.estimator_ = deepcopy(self.estimator)
            if varying.any():
                self.estimator_.fit(X, Y[:, varying].astype(int), **parameters)

    def _estimate(self, X: Features) -> Estimate:
        predicted = self._choose(X)
        marginals = self._per_label("predict_proba", X, constants=self.first_row_)
        if marginals is not None:
            return Estimate(predicted=predicted, marginals=marginals)
        certain = np.where(self.first_row_, self.certain_score_, -self.certain_score_)
        scores = self._per_label("decision_function", X, constants=certain)
        return Estimate(predicted=predicted, scores=scores)

    def _choose(self, X: Features) -> LabelMatrix:
        predicted = np.tile(self.first_row_, (row_count(X), 1))
        if self.learned_.any():
            output = output_of(self.estimator_, "predict", X)
            shape = (row_count(X), self._width())
            output = as_labels(output[:, None] if output.ndim == 1 else output, "the prediction")
            if output.shape != shape:
                raise InputError(f"the prediction has shape {output.shape}, not {shape}")
            predicted[:, self.learned_] = output
        return predicted

    def _per_label(self, method: str, X: Features, constants: NDArray) -> FloatMatrix | None:
        """Call the estimator's method. Return None unless it gives one number per row and label.

        The labels that it was not fitted on get their entries in `constants`.
        """
        values = np.tile(constants.astype(float), (row_count(X), 1))
        if not self.learned_.any():
            return values
        try:
            output = getattr(self.estimator_, method)(X)
        except (AttributeError, NotImplementedError):
            # Some wrappers have the method even where their learner does not.
            return None
        if isinstance(output, list) and np.ndim(output[0]) == 2:
            output = _probabilities_of_one(output, first_row=self.first_row_[self.learned_])
        output = without_nan(output, self.estimator_, method).reshape(len(values), -1)
        if self._width() == 1:
            output = output[:, -1:]  # one label is taken for two classes, and 1 is the last
        if output.shape[1] != self._width():
            return None
        values[:, self.learned_] = output
        return values

    def _width(self) -> int:
        return int(self.learned_.sum())


def _probabilities_of_one(by_label: list[FloatMatrix], first_row: IntVector) -> FloatMatrix:
    """Turn each label's probabilities, as rows by classes, into one matrix of rows by labels."""
    columns = []
    for probabilities, first_value in zip(by_label, first_row, strict=False):
        # A label that was constant in training has a single class, which may be 0.
        last_class = 1 if probabilities.shape[1] > 1 else first_value
        columns.append(probabilities[:, -1] * last_class)
    return np.column_stack(columns)


@stored("own_type")
class OwnType(AnyEstimator):
    """A class that a config gives as its `type`. Like the baselines, it is decoded for F1 too."""

    _fixed_answers = {
        loss: answer for loss, answer in AnyEstimator._fixed_answers.items() if loss != "f1"
    }
