"""How a user's function is read when it was not declared with `measure`.

These guesses are released behaviour, and pickles name the helpers here: change neither.
"""

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.measures.base import MEASURES, InstanceLoss, Loss
from mlregret.core.measures.declared import OfMatrices, OfScores, instancewise, row_by_row
from mlregret.core.measures.declared import checked_finite as _finite
from mlregret.core.messages import warn

# A function with a weight per label works for one number of labels only.
_TRIED_LABELS = (6, *range(1, 1025))
_TRIED_ROWS = 11
_VECTORS = "one row's true and predicted labels, as two 0/1 vectors"
_PREDICTIONS = {"labels": "0/1 predictions", "scores": "scores", "probabilities": "probabilities"}


def read_unnamed(function: InstanceLoss) -> Loss:
    """Read a function that was passed as an object. It is always a loss of two vectors."""
    warn(_warning(getattr(function, "__name__", "the loss"), _VECTORS, is_gain=False))
    return instancewise(function)


def read_named(function: Callable, name: str) -> Loss:
    """Try the function on a few rows, to see what it takes and which way is better."""
    fit = _first_fit(function, name)
    from_sklearn = _uses_sklearn(function)
    if fit.takes_vectors and fit.takes_matrices:
        of_vectors = not (from_sklearn or _suggests_matrices(function))
    else:
        of_vectors = fit.takes_vectors

    of_rows = partial(row_by_row if of_vectors else _whole, function)
    truth, prediction = _trial_rows(fit.labels)
    if_perfect = _tried(of_rows, truth, truth)
    if_faulty = _tried(of_rows, truth, prediction)
    is_gain = bool(np.nansum(if_perfect - if_faulty) > 0)
    if is_gain:
        function = partial(_one_minus, function)

    if of_vectors:
        warn(_warning(name, _VECTORS, is_gain))
        return Loss(name, partial(_finite, name, partial(row_by_row, function)), is_gain=is_gain)
    loss = _of_matrices(function, name, fit.labels, is_gain=is_gain, from_sklearn=from_sklearn)
    warn(_warning(name, f"two matrices, of true labels and of {_PREDICTIONS[loss.takes]}", is_gain))
    return loss


class _Fit(NamedTuple):
    """A number of labels for which a function works, and the ways in which it can be called."""

    labels: int
    takes_vectors: bool
    takes_matrices: bool


def _first_fit(function: Callable, name: str) -> _Fit:
    """Find the first of `_TRIED_LABELS` for which the function works, or say why it never does."""
    for labels in _TRIED_LABELS:
        truth, prediction = _trial_rows(labels)
        by_vectors = _tried(partial(row_by_row, function), truth, prediction)
        by_matrices = _tried(partial(_whole, function), truth, prediction)
        takes_vectors = by_vectors.ndim > 0
        takes_matrices = not np.isnan(by_matrices)
        if takes_vectors or takes_matrices:
            return _Fit(labels, takes_vectors, takes_matrices)
    truth, prediction = _trial_rows(_TRIED_LABELS[0])
    try:
        float(function(truth, prediction))
    except Exception as error:
        raise InputError(f"the loss {name} fails: {type(error).__name__}: {error}") from error
    raise InputError(f"the loss {name} must return a finite number")


def _warning(name: str, arguments: str, is_gain: bool) -> str:
    return (
        f"{name} is not declared, so it will be given {arguments}, and "
        f"{'higher' if is_gain else 'lower'} will count as better. To confirm or change this, use "
        "mlregret.losses.measure(function, takes='labels'|'scores'|'probabilities', "
        "per_row=True|False, greater_is_better=True|False)"
    )


def _of_matrices(
    function: Callable, name: str, labels: int, *, is_gain: bool, from_sklearn: bool
) -> Loss:
    """Return a function of two matrices as the kind of measure that its values suggest."""
    whole = partial(_whole, function)
    by_rows = partial(_finite, name, partial(_one_row_matrices, function))
    trials: list[Any] = [_trial_rows(labels, seed) for seed in range(3)]
    # scikit-learn refuses scores where it wants labels, and is too slow to search with.
    scored_trials = [(truth, _as_scores(prediction)) for truth, prediction in trials]
    truth, scores = scored_trials[0]
    takes_scores = from_sklearn and not np.isnan(_tried(whole, truth, scores))
    if takes_scores:
        trials = scored_trials

    def on_trials(of_rows: Callable) -> list[FloatArray]:
        return [_tried(of_rows, truth, prediction) for truth, prediction in trials]

    values = on_trials(whole)
    if not from_sklearn:
        means_over_rows = [row_values.mean() for row_values in on_trials(by_rows)]
        if np.allclose(values, means_over_rows):
            return Loss(name, by_rows, is_gain=is_gain)

    kind: type[Loss] = OfScores if takes_scores else OfMatrices
    for built_in in MEASURES.values():
        # On 0/1 predictions an area under a curve equals measures that cannot take scores.
        if not built_in.weighted and np.allclose(values, on_trials(built_in)):
            kind = type(built_in)
            break
    of_rows = by_rows if kind.is_mean else whole
    return kind(name, of_rows, _binary_prediction=not takes_scores, is_gain=is_gain)


def _as_scores(prediction: LabelMatrix) -> FloatMatrix:
    """Return scores without ties that are above 0.5 just where the prediction is 1."""
    spread = np.linspace(0.1, 0.9, prediction.size).reshape(prediction.shape[::-1]).T
    return (prediction + spread) / 2


def _trial_rows(labels: int, seed: int = 0) -> LabelMatrix:
    """Return a truth and a prediction with no empty row or label, whose treatment varies."""
    both = np.random.default_rng(seed).random((2, _TRIED_ROWS, labels)) < 0.4
    each_row = np.arange(_TRIED_ROWS)
    each_label = np.arange(labels)
    both[:, each_row, each_row % labels] = True
    both[:, each_label % _TRIED_ROWS, each_label] = True
    both[1, 0] = both[0, 0]  # so that one row is wholly right
    return both.astype(int)


def _tried(of_rows: Callable, truth: LabelMatrix, prediction: FloatMatrix) -> FloatArray:
    """Return the function's value, or a single NaN if it fails."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(of_rows(truth, prediction))
    except Exception:
        return np.array(np.nan)


def _uses_sklearn(function: Callable) -> bool:
    """Say whether the function, or anything global that its code names, is scikit-learn's."""
    function = getattr(function, "func", function)  # within a partial
    code = getattr(function, "__code__", None)
    names = getattr(code, "co_names", ())
    namespace = getattr(function, "__globals__", {})
    used = [function, *(namespace.get(name) for name in names)]
    origins = [getattr(one, "__module__", getattr(one, "__name__", "")) for one in used]
    return any(str(origin).split(".")[0] == "sklearn" for origin in (*origins, *names))


def _suggests_matrices(function: Callable) -> bool:
    """Say whether its first argument has a capital, or it passes the keyword `axis`."""
    code = getattr(function, "__code__", None)
    # Compiled code keeps the keywords of each call as a tuple among its constants.
    constants = getattr(code, "co_consts", ())
    if any(isinstance(value, tuple) and "axis" in value for value in constants):
        return True
    first_parameter = next(iter(inspect.signature(function).parameters), "")
    return first_parameter[:1].isupper()


def _whole(function: Callable, truth: LabelMatrix, prediction: FloatMatrix) -> Any:
    """Call the function on both matrices. If it gives a value per row, take their mean."""
    whole_numbers = prediction.astype(int)
    if (whole_numbers == prediction).all():
        prediction = whole_numbers
    value = function(truth.astype(int), prediction)
    is_per_row = np.shape(value) == truth.shape[:1]
    return float(np.mean(value) if is_per_row else value)


def _one_row_matrices(
    function: Callable, truth: LabelMatrix, prediction: FloatMatrix
) -> FloatVector:
    """Call the function on each row, given as two matrices of that one row."""
    rows = zip(truth[:, None], prediction[:, None], strict=True)
    return np.array([_whole(function, true_row, predicted_row) for true_row, predicted_row in rows])


def _one_minus(function: Callable, truth: LabelMatrix, prediction: FloatMatrix) -> float:
    return 1 - function(truth, prediction)
