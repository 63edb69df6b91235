"""A measure: how to score a prediction, and how to make the best one."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from mlregret.core.decoding import MAX_SEARCHED_LABELS
from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.errors import InputError
from mlregret.core.estimate import Estimate, distribution_of
from mlregret.core.label_matrix import aligned, as_labels, as_matrix
from mlregret.core.mixture import MixtureDistribution, as_mixture

ArrayLoss = Callable[[np.ndarray, np.ndarray], np.ndarray]
InstanceLoss = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class Loss:
    """A loss over matrices with one row per instance. Build one with `decomposable` or
    `instancewise`.

    This class finds the best prediction by search. A measure that knows better overrides `_best`.
    """

    name: str
    _of_rows: ArrayLoss
    _binary_truth: bool = True
    _binary_prediction: bool = True
    _allows_missing: bool = False
    _: KW_ONLY
    title: str = ""  #: as in mid-sentence; the name by default
    is_gain: bool = False  #: shown as 1 - loss, so that higher is better
    #: Where it is no mean over rows: the loss from each label's true positives, false positives
    #: and false negatives, along the last axis.
    of_counts: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None

    takes: ClassVar[Literal["labels", "scores", "probabilities"]] = "labels"
    is_mean: ClassVar[bool] = True  #: of `per_instance`
    needs_held_out: ClassVar[bool] = False
    marginals_suffice: ClassVar[bool] = False  #: so that label dependence cannot help

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.title or self.name)
        # scikit-learn's scorers ask for a function's name.
        object.__setattr__(self, "__name__", self.name)

    def per_instance(self, truth: Any, prediction: Any) -> np.ndarray:
        """One loss per row; NaN for a row with no observed entry."""
        if not self.is_mean:
            raise InputError(
                f"{self.name} is not a mean over rows, so a row has no loss of its own"
            )
        return self._of_rows(*self._matrices(truth, prediction))

    def __call__(self, truth: Any, prediction: Any) -> float:
        """The mean over the instances that have an observed entry."""
        truth, prediction = self._matrices(truth, prediction)
        values = self._of_rows(truth, prediction)
        if self._allows_missing:
            values = values[~np.isnan(truth).all(axis=1)]
        if not np.size(values):
            raise InputError(f"{self.name} loss: every entry of truth is missing")
        return float(np.mean(values))

    def decode(self, estimate: Estimate, search: str = "all") -> np.ndarray:
        """The best prediction that the estimate allows: without probabilities, its own."""
        if not estimate.has_probabilities:
            if estimate.predicted is None:
                raise InputError(f"{self.name} loss needs probabilities or predicted labels")
            return estimate.predicted
        distribution = distribution_of(estimate)
        by_search = type(self)._best is Loss._best and search == "all"
        if by_search and distribution._shape[1] > MAX_SEARCHED_LABELS:
            distribution = as_mixture(distribution)  # which approximates, where a list refuses
        return distribution.optimal_prediction(self, search)

    def _best(self, distribution: LabelSetDistribution) -> np.ndarray:
        """For each instance, the prediction of least expected loss."""
        return distribution._best_of_all(self)

    def _risk(self, mixture: MixtureDistribution, predictions: np.ndarray) -> np.ndarray:
        """The expected loss where there are too many label sets to sum over."""
        return mixture._sampled_risk(predictions, self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        from mlregret.core.measures import MEASURES, resolve  # which import this module

        # A built-in loss survives cloning and pickling as itself.
        if MEASURES.get(self.name) is self:
            return resolve, (self.name,)
        return super().__reduce_ex__(protocol)

    def _matrices(self, truth: Any, prediction: Any) -> tuple[np.ndarray, np.ndarray]:
        prediction = aligned(prediction, truth, f"{self.name} loss: prediction")
        truth = self._checked(truth, "truth", self._binary_truth, self._allows_missing)
        prediction = self._checked(prediction, "prediction", self._binary_prediction, False)
        if truth.shape != prediction.shape:
            raise InputError(
                f"{self.name} loss: truth has shape {truth.shape}, "
                f"but prediction has shape {prediction.shape}"
            )
        return truth, prediction

    def _checked(self, values: Any, role: str, binary: bool, missing: bool) -> np.ndarray:
        name = f"{self.name} loss: {role}"
        matrix = as_matrix(values, name)
        absent = np.isnan(matrix)
        if absent.any() and not missing:
            raise InputError(f"{name} has missing entries, which this loss cannot leave out")
        if binary:
            as_labels(np.where(absent, 0, matrix) if missing else matrix, name)
        return matrix


LossLike = str | Loss | InstanceLoss
