"""Measures made from a user's function, whose owner has said what it takes."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from inspect import isfunction, signature
from operator import attrgetter
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of, marginals_of
from mlregret.core.errors import InputError
from mlregret.core.measures.base import ArrayLoss, InstanceLoss, Loss
from mlregret.core.measures.f1 import f1
from mlregret.core.measures.per_label import hamming
from mlregret.core.measures.probabilities import OfProbabilities, OfProbabilityMatrices
from mlregret.core.measures.rank import Ranking
from mlregret.core.measures.search import THRESHOLDS
from mlregret.core.measures.subset import subset
from mlregret.core.measures.thresholded_f1 import Setting, Tuned, macro_f1, micro_f1


class OfMatrices(Tuned):
    """A measure of 0/1 matrices. The held-out rows choose among decoders and thresholds for it."""

    def _tune(self, held_out: Estimate) -> Setting:
        settings = []
        losses = []
        for setting, prediction in _trials(held_out):
            settings.append(setting)
            losses.append(self(held_out.truth, prediction))
        # Precision, for one, may be undefined where a setting predicts nothing.
        return settings[np.nan_to_num(losses, nan=np.inf).argmin()]


def _trials(held_out: Estimate) -> Iterator[tuple[Setting, LabelMatrix]]:
    """Yield each setting that `OfMatrices` tries, with its prediction for the held-out rows.

    Rules shape the probabilities here, but these predictions are not made to obey them.
    """
    distribution = distribution_of(held_out)
    marginals = np.asarray(marginals_of(held_out))
    by_label = Estimate(marginals=marginals, truth=held_out.truth)
    by_label = replace(by_label, held_out=by_label)
    yield hamming, hamming.decode(by_label)
    yield subset, subset.best(distribution)
    yield f1, f1.best(distribution)
    yield micro_f1, micro_f1.decode(by_label)
    yield macro_f1, macro_f1.decode(by_label)
    for threshold in THRESHOLDS:
        yield threshold, (marginals > threshold).astype(int)


class OfScores(Ranking):
    """A measure of scores that judges all the rows together."""

    is_mean = False


#: By what a function takes: the class for two matrices, and that for one row's two vectors.
_KINDS: dict[str, tuple[type[Loss], type[Loss]]] = {
    "labels": (OfMatrices, Loss),
    "scores": (OfScores, Ranking),
    "probabilities": (OfProbabilityMatrices, OfProbabilities),
}


def measure(
    function: InstanceLoss | None = None,
    takes: str = "labels",
    per_row: bool = False,
    greater_is_better: bool = False,
) -> Any:
    """Return a `Loss` made from `function(truth, prediction)`. Without one, return a decorator.

    Parameters
    ----------
    function : function or None
        Returns one number.
    takes : {"labels", "scores", "probabilities"}
        What the prediction holds.
    per_row : bool
        Whether the function gets one row's two vectors, and not two matrices.
    greater_is_better : bool
        If so, the loss is 1 minus the value, and tables show the value itself.

    Examples
    --------
    >>> worst_label = measure(lambda Y, H: (Y != H).mean(axis=0).max())
    >>> worst_label([[1, 0], [1, 1]], [[0, 0], [1, 1]])
    0.5
    """
    if takes not in list(_KINDS):
        raise InputError(f"takes must be 'labels', 'scores' or 'probabilities', not {takes!r}")
    for option, value in {"per_row": per_row, "greater_is_better": greater_is_better}.items():
        if not isinstance(value, bool):
            raise InputError(f"{option} must be True or False, not {value!r}")
    if function is None:
        return partial(measure, takes=takes, per_row=per_row, greater_is_better=greater_is_better)
    if isinstance(function, Loss):
        raise InputError(f"{function.name} is a measure already; use it as it is")
    if not callable(function):
        raise InputError(f"measure needs a function, not {function!r}")
    name = getattr(function, "__name__", "custom")
    if isfunction(function):
        try:
            signature(function, follow_wrapped=False).bind("truth", "prediction")
        except TypeError as error:
            raise InputError(f"{name} must take the truth and a prediction: {error}") from error
    of_labels = takes == "labels"
    call = _Call(
        function=function,
        name=name,
        prediction_type=int if of_labels else float,
        per_row=per_row,
        is_gain=greater_is_better,
    )
    kind_for_matrices, kind_for_rows = _KINDS[takes]
    kind = kind_for_rows if per_row else kind_for_matrices
    return kind(name, call, _binary_prediction=of_labels, is_gain=greater_is_better)


@dataclass(frozen=True, eq=False)
class _Call:
    """Calls a user's function in the way that it was declared. Pickles hold its fields."""

    function: InstanceLoss
    name: str
    prediction_type: type  #: int or float, to which predictions are converted
    per_row: bool  #: whether it takes one row's two vectors, and not two matrices
    is_gain: bool  #: whether the loss is 1 minus its value

    def __call__(self, truth: FloatMatrix, prediction: FloatMatrix) -> FloatVector:
        truth = truth.astype(int)
        prediction = prediction.astype(self.prediction_type)
        if self.per_row:
            return checked_finite(self.name, partial(_map_rows, self._loss), truth, prediction)
        return np.array(self._loss(truth, prediction))

    def _loss(self, truth: LabelMatrix, prediction: FloatMatrix) -> float:
        value = self.function(truth, prediction)
        if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
            given = "one row's two vectors" if self.per_row else "two matrices (per_row=False)"
            raise InputError(f"{self.name} must return one number for {given}, not {value!r:.60}")
        return 1 - float(value) if self.is_gain else float(value)

    def __reduce__(self) -> tuple[type, tuple]:
        # Pickle finds a function by its name. Under a decorator that name leads to the Loss, so
        # give it the whole path.
        function = self.function
        path = f"{self.name}._of_rows.function"
        with suppress(AttributeError, KeyError):
            if attrgetter(path)(sys.modules[function.__module__]) is function:
                function.__qualname__ = path
        return _Call, (function, self.name, self.prediction_type, self.per_row, self.is_gain)


def instancewise(function: InstanceLoss, name: str = "custom") -> Loss:
    """Return a loss made from a function of one true and one predicted 0/1 vector.

    Parameters
    ----------
    function : function
        Returns the row's loss.
    name : str
        What tables and messages call the loss.

    Examples
    --------
    >>> missed = instancewise(lambda y, h: (y > h).sum())
    >>> missed([[1, 1, 0]], [[0, 0, 1]])
    2.0
    """
    return Loss(name, partial(row_by_row, function))


def row_by_row(function: InstanceLoss, truth: LabelMatrix, prediction: LabelMatrix) -> FloatVector:
    """Call the function on each row's two vectors, as whole numbers."""
    return _map_rows(function, truth.astype(int), prediction.astype(int))


def _map_rows(function: InstanceLoss, truth: LabelMatrix, prediction: FloatMatrix) -> FloatVector:
    return np.array([float(function(y, h)) for y, h in zip(truth, prediction, strict=True)])


def checked_finite(
    name: str, of_rows: ArrayLoss, truth: LabelMatrix, prediction: FloatMatrix
) -> FloatVector:
    """Return each row's loss, or describe a row on which it is undefined."""
    with np.errstate(all="ignore"):
        values = of_rows(truth, prediction)
    if not np.isfinite(values).all():
        row = np.isfinite(values).argmin()
        raise InputError(
            f"the loss {name} is not finite for a row with {truth[row].sum():g} true and "
            f"{prediction[row].sum():g} predicted labels"
        )
    return values
