"""Binary relevance. Unlike scikit-learn's one-vs-rest classifier, it is saved without a pickle."""

from itertools import repeat

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from mlregret.core.arrays import Features, FloatMatrix, LabelMatrix, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.label_matrix import as_labels
from mlregret.core.measures import LossLike
from mlregret.learners.base import LearnerWrapper
from mlregret.learners.delegation import (
    fit_labels,
    offers,
    output_of,
    probability_of_one,
    score_of_one,
    weight_parameters,
)
from mlregret.learners.fixed_answers import own_choice, under_rank_losses, under_set_losses
from mlregret.learners.inputs import Groups, PerLabel, Weights, with_label_names
from mlregret.learners.saving.stored import stored


def _marginals_or_choice(estimate: Estimate) -> FloatMatrix:
    return np.asarray(estimate.predicted if estimate.marginals is None else estimate.marginals)


@stored("binary_relevance", "estimators_")
class BinaryRelevance(LearnerWrapper):
    """One classifier per label, which suits Hamming loss.

    Under Hamming loss, subset 0/1 loss and F1 it predicts what the classifiers predict. A label
    that is constant in training is predicted as that constant. Each label learns from the rows
    where it is known, which are those where it is not NaN.

    Parameters
    ----------
    estimator : binary classifier
        The learner, of which each label gets a copy.
    loss : name, Loss or function
        What `predict` minimises unless told otherwise.
    validate : bool
        Also fit on two thirds of the rows, so that any loss can tune thresholds on the rest.
    random_state : int, RandomState or None
        Draws those rows.
    n_jobs : int or None
        How many labels are fitted at once.

    Attributes
    ----------
    estimators_ : list of fitted classifiers, one per label

    Examples
    --------
    >>> from mlregret import LinearSVM
    >>> X, Y = [[0], [1], [3], [4]], [[0, 1], [0, 1], [1, 1], [1, 1]]
    >>> BinaryRelevance(LinearSVM()).fit(X, Y).predict([[0], [5]]).tolist()
    [[0, 1], [1, 1]]
    """

    _fixed_answers = under_set_losses(own_choice) | under_rank_losses(_marginals_or_choice)
    _takes_unknown_labels = True

    def __init__(
        self,
        estimator: BaseEstimator,
        loss: LossLike = "hamming",
        validate: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(estimator, loss=loss, validate=validate, random_state=random_state)
        self.n_jobs = n_jobs

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        parameters = weight_parameters(self.estimator, sample_weight)
        # Our learners offer the part of a fit that is the same for every label that has all rows.
        has_gaps = np.isnan(Y).any(axis=0)
        if offers(self.estimator, "_share_between_labels") and not has_gaps.all():
            parameters["_shared"] = self.estimator._share_between_labels(X)
        self.estimators_ = fit_labels(self.estimator, repeat(X), Y, self.n_jobs, **parameters)

    def _estimate(self, X: Features) -> Estimate:
        if self._has_probabilities():
            return Estimate(predicted=self._choose(X), marginals=self._marginals(X))
        scores = self._scores(X) if hasattr(self, "decision_function") else None
        return Estimate(predicted=self._choose(X), scores=scores)

    def _choose(self, X: Features) -> LabelMatrix:
        columns = [output_of(fitted, "predict", X) for fitted in self.estimators_]
        return as_labels(np.column_stack(columns), "the prediction")

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Features) -> PerLabel:
        """Return each label's score, which is positive where the label is predicted.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            A row of features for each item.
        """
        return with_label_names(self._scores(self._features(X)), self.label_names_, X)

    def _marginals(self, X: Features) -> FloatMatrix:
        return np.column_stack([probability_of_one(fitted, X) for fitted in self.estimators_])

    def _scores(self, X: Features) -> FloatMatrix:
        columns = [score_of_one(fitted, X, self.certain_score_) for fitted in self.estimators_]
        return np.column_stack(columns)


@stored("independent_labels")
class IndependentLabels(BinaryRelevance):
    """Binary relevance that decodes every loss, F1 included, from the product of its marginals.

    It has the parameters of `BinaryRelevance`, and needs a classifier with `predict_proba`.
    """

    _fixed_answers = {}
    _needs_probabilities = True

    def _estimate(self, X: Features) -> Estimate:
        return Estimate(marginals=self._marginals(X))
