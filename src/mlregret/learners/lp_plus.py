"""Methods that decode label powerset's probabilities, and so can share its fit."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.estimate import Estimate
from mlregret.core.measures import Loss, LossLike, resolve
from mlregret.core.shrinkage import best_alpha, shrink
from mlregret.learners.base import RANK_LOSSES, SET_LOSSES, is_one_of, require_probabilities
from mlregret.learners.powerset import LabelPowerset


class LPMode(LabelPowerset):
    """The paper's LP pSVM: the most probable label set, where `LabelPowerset` takes the vote.

    It has the parameters of `LabelPowerset`. The mode is its prediction under Hamming loss, subset
    0/1 loss, F1 and the two rank losses. It decodes any other loss from its probabilities.
    """

    def _fit(self, X: Any, Y: np.ndarray, sample_weight: Any, groups: Any) -> None:
        require_probabilities(self.estimator, "The most probable label set")
        super()._fit(X, Y, sample_weight, groups)

    def _keeps_choice(self, loss: Loss) -> bool:
        return False

    def decode(self, estimate: Estimate, loss: LossLike) -> np.ndarray:
        mode = is_one_of(resolve(loss), SET_LOSSES + RANK_LOSSES)
        return super().decode(estimate, "subset" if mode else loss)


class LPPlus(LabelPowerset):
    """The paper's LP+ (section 4.1). One fit predicts for any loss.

    Parameters
    ----------
    estimator : multi-class classifier with `predict_proba`
    alpha : float in [0, 1], or "search"
        The weight of the classifier's probabilities against the training frequencies. "search"
        holds out a third of the training rows, picks each loss's alpha there in steps of 0.05,
        and refits on all rows.
    loss : name, Loss or function
        What `predict` minimises unless told otherwise.
    search : {"all", "support"}
        As in `LabelSetDistribution.optimal_prediction`.
    random_state : int, RandomState or None
        Draws the validation rows.
    validate : bool
        Hold those rows out even with a fixed alpha, so that any loss can tune thresholds on them.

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

    def __init__(
        self,
        estimator: Any,
        alpha: float | str = 0.95,
        loss: LossLike = "hamming",
        search: str = "all",
        random_state: Any = None,
        validate: bool = False,
    ) -> None:
        super().__init__(estimator, loss, validate, random_state)
        self.alpha = alpha
        self.search = search

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        if self.alpha != "search" and not (isinstance(self.alpha, Real) and 0 <= self.alpha <= 1):
            raise InputError(f"alpha must be in [0, 1] or 'search', not {self.alpha!r}")
        require_probabilities(self.estimator, "LP+")
        super().fit(X, y, sample_weight, groups)
        self.alpha_ = self._alpha(self.held_out_, resolve(self.loss))
        return self

    def alpha_for(self, estimate: Estimate, loss: LossLike) -> float:
        """The fixed alpha, or the one of least loss on the estimate's held-out rows."""
        loss = resolve(loss)
        fitted = hasattr(self, "alpha_") and estimate.held_out is self.held_out_
        if self.alpha == "search" and fitted and loss is resolve(self.loss):
            return self.alpha_
        return self._alpha(estimate.held_out, loss)

    def _alpha(self, held_out: Any, loss: Loss) -> float:
        if self.alpha != "search":
            return float(self.alpha)
        if held_out is None:
            raise InputError("the search for alpha needs held-out rows; fit with alpha='search'")
        arrays = held_out.label_sets, held_out.probabilities, held_out.frequencies, held_out.truth
        return best_alpha(*arrays, loss, self.search)

    def adjusted_for(self, estimate: Estimate, loss: Loss) -> Estimate:
        return shrunk(estimate, self.alpha_for(estimate, loss))

    def _keeps_choice(self, loss: Loss) -> bool:
        return False

    def _requires_held_out(self) -> bool:
        return self.alpha == "search"

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Version 0.1 kept its fit in a LabelPowerset of its own.
        state = dict(state)
        if "_powerset" in state:
            state = vars(state.pop("_powerset")) | state
        if "_validation" in state:
            names = "label_sets", "probabilities", "frequencies", "truth"
            state["held_out_"] = Estimate(**dict(zip(names, state.pop("_validation"), strict=True)))
        super().__setstate__(state)


def shrunk(estimate: Any, alpha: float) -> Estimate:
    """The probabilities, held-out ones too, moved towards the training frequencies."""
    return replace(
        estimate,
        predicted=None,
        probabilities=shrink(estimate.probabilities, estimate.frequencies, alpha),
        held_out=None if estimate.held_out is None else shrunk(estimate.held_out, alpha),
    )
