"""Methods that decode label powerset's probabilities, and so can share its fit."""

from dataclasses import replace
from numbers import Real
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from mlregret.core.arrays import Features, LabelMatrix, MatrixLike, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.measures import Loss, LossLike, resolve
from mlregret.learners.baselines.powerset import LabelPowerset
from mlregret.learners.baselines.shrinkage import best_alpha, shrink
from mlregret.learners.fixed_answers import under_rank_losses, under_set_losses
from mlregret.learners.inputs import Groups, Weights
from mlregret.learners.saving.stored import stored


def _mode(estimate: Estimate) -> LabelMatrix:
    return resolve("subset").decode(estimate)


@stored("lp_mode")
class LPMode(LabelPowerset):
    """The paper's LP pSVM: the most probable label set, where `LabelPowerset` takes the vote.

    It has the parameters of `LabelPowerset`. The mode is its prediction under Hamming loss, subset
    0/1 loss, F1 and the two rank losses. It decodes any other loss from its probabilities.
    """

    _fixed_answers = under_set_losses(_mode) | under_rank_losses(_mode)
    _needs_probabilities = True


@stored("lp_plus", "alpha_")
class LPPlus(LabelPowerset):
    """Decodes label powerset's probabilities, shrunk towards the training frequencies.

    This is the paper's LP+ (section 4.1). One fit predicts for any loss.

    Parameters
    ----------
    estimator : multi-class classifier
        The learner, which needs `predict_proba`.
    alpha : float in [0, 1], or "search"
        The weight of the classifier's probabilities against the training frequencies. "search"
        holds out a third of the training rows, picks each loss's alpha there in steps of 0.05, and
        refits on all rows.
    search : {"all", "support"}
        As in `LabelSetDistribution.optimal_prediction`.
    loss, random_state, validate
        As in `BinaryRelevance`.

    Attributes
    ----------
    alpha_ : the alpha used for `loss`

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> Y = [[0, 0]] * 4 + [[0, 1]] * 3 + [[1, 1]] * 3
    >>> model = LPPlus(DummyClassifier()).fit([[0]] * 10, Y)
    >>> model.predict([[0]], loss="hamming").tolist(), model.predict([[0]], loss="subset").tolist()
    ([[0, 1]], [[0, 0]])
    """

    _fixed_answers = {}
    _needs_probabilities = True

    def __init__(
        self,
        estimator: BaseEstimator,
        alpha: float | str = 0.95,
        loss: LossLike = "hamming",
        search: str = "all",
        random_state: Seed = None,
        validate: bool = False,
    ) -> None:
        super().__init__(estimator, loss=loss, validate=validate, random_state=random_state)
        self.alpha = alpha
        self.search = search

    def fit(
        self, X: Features, y: MatrixLike, sample_weight: Weights = None, groups: Groups = None
    ) -> Self:
        """Fit label powerset on a 0/1 matrix y, and settle `alpha_`.

        Parameters
        ----------
        X, y, sample_weight, groups
            As in `LabelPowerset.fit`.
        """
        is_share = isinstance(self.alpha, Real) and 0 <= self.alpha <= 1
        if self.alpha != "search" and not is_share:
            raise InputError(f"alpha must be in [0, 1] or 'search', not {self.alpha!r}")
        super().fit(X, y, sample_weight, groups)
        self.alpha_ = self._alpha(self.held_out_, resolve(self.loss))
        return self

    def alpha_for(self, estimate: Estimate, loss: LossLike) -> float:
        """Return the fixed alpha, or the one of least loss on the estimate's held-out rows."""
        loss = resolve(loss)
        is_of_this_fit = hasattr(self, "alpha_") and estimate.held_out is self.held_out_
        if self.alpha == "search" and is_of_this_fit and loss is resolve(self.loss):
            return self.alpha_
        return self._alpha(estimate.held_out, loss)

    def _alpha(self, held_out: Estimate | None, loss: Loss) -> float:
        if self.alpha != "search":
            return float(self.alpha)
        if held_out is None:
            raise InputError("the search for alpha needs held-out rows; fit with alpha='search'")
        return best_alpha(
            support=np.asarray(held_out.label_sets),
            probabilities=np.asarray(held_out.probabilities),
            prior=np.asarray(held_out.frequencies),
            truth=np.asarray(held_out.truth),
            loss=loss,
            search=self.search,
        )

    def adjusted_for(self, estimate: Estimate, loss: Loss) -> Estimate:
        """Shrink the estimate towards the training frequencies, by this loss's alpha."""
        return shrunk(estimate, self.alpha_for(estimate, loss))

    def _requires_held_out(self) -> bool:
        return self.alpha == "search"


def shrunk(estimate: Estimate, alpha: float) -> Estimate:
    """Move the estimate's probabilities, held-out ones too, towards the training frequencies."""
    prior = np.asarray(estimate.frequencies)
    probabilities = shrink(np.asarray(estimate.probabilities), prior, alpha)
    held_out = None if estimate.held_out is None else shrunk(estimate.held_out, alpha)
    return replace(estimate, predicted=None, probabilities=probabilities, held_out=held_out)
