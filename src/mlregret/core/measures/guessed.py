"""How a user's function is read when it was not declared with `measure`.

These guesses are released behaviour, and pickles name the helpers here: change neither.
"""

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.measures.base import MEASURES, InstanceLoss, Loss
from mlregret.core.measures.declared import OfMatrices, OfScores, instancewise, row_by_row
from mlregret.core.measures.declared import checked_finite as _finite
from mlregret.core.messages import warn

# A function with a weight per label works for one number of labels only.
_TRIED_LABELS = (6, *range(1, 1025))
_VECTORS = "one row's true and predicted labels, as two 0/1 vectors"
_PREDICTIONS = {"labels": "0/1 predictions", "scores": "scores", "probabilities": "probabilities"}


def read_unnamed(function: InstanceLoss) -> Loss:
    """Read a function that was passed as an object. It is always a loss of two vectors."""
    warn(_warning(getattr(function, "__name__", "the loss"), _VECTORS, is_gain=False))
    return instancewise(function)


def read_named(function: Callable, name: str) -> Loss:
    """Try the function on a few rows, to see what it takes and which way is better."""
    for labels in _TRIED_LABELS:
        truth, prediction = _trial_rows(labels)
        by_vectors = _tried(partial(row_by_row, function), truth, prediction)
        whole = _tried(partial(_whole, function), truth, prediction)
        if by_vectors.ndim or not np.isnan(whole):
            break
    else:
        try:
            float(function(*_trial_rows(_TRIED_LABELS[0])))
        except Exception as error:
            raise InputError(f"the loss {name} fails: {type(error).__name__}: {error}") from error
        raise InputError(f"the loss {name} must return a finite number")
    from_sklearn = _uses_sklearn(function)
    takes_either = by_vectors.ndim and not np.isnan(whole)
    of_vectors = (
        not (from_sklearn or _suggests_matrices(function)) if takes_either else by_vectors.ndim
    )
    of_rows = partial(row_by_row if of_vectors else _whole, function)
    perfect, faulty = (_tried(of_rows, truth, rows) for rows in (truth, prediction))
    is_gain = bool(np.nansum(perfect - faulty) > 0)
    function = partial(_one_minus, function) if is_gain else function
    if of_vectors:
        warn(_warning(name, _VECTORS, is_gain))
        return Loss(name, partial(_finite, name, partial(row_by_row, function)), is_gain=is_gain)
    loss = _of_matrices(function, name, is_gain, from_sklearn, labels)
    warn(_warning(name, f"two matrices, of true labels and of {_PREDICTIONS[loss.takes]}", is_gain))
    return loss


def _warning(name: str, arguments: str, is_gain: bool) -> str:
    return (
        f"{name} is not declared, so it will be given {arguments}, and "
        f"{'higher' if is_gain else 'lower'} will count as better. To confirm or change this, use "
        "mlregret.losses.measure(function, takes='labels'|'scores'|'probabilities', "
        "per_row=True|False, greater_is_better=True|False)"
    )


def _of_matrices(
    function: Callable, name: str, is_gain: bool, from_sklearn: bool, labels: int
) -> Loss:
    whole = partial(_whole, function)
    by_rows = partial(_finite, name, partial(_one_row_matrices, function))
    trials: list[Any] = [_trial_rows(labels, seed) for seed in range(3)]
    # scikit-learn refuses scores where it wants labels, and is too slow to search with.
    scored = [
        (y, (h + np.linspace(0.1, 0.9, h.size).reshape(h.shape[::-1]).T) / 2) for y, h in trials
    ]
    takes_scores = from_sklearn and not np.isnan(_tried(whole, *scored[0]))
    trials = scored if takes_scores else trials
    values = [_tried(whole, *trial) for trial in trials]
    if not from_sklearn and np.allclose(values, [_tried(by_rows, *t).mean() for t in trials]):
        return Loss(name, by_rows, is_gain=is_gain)
    # On 0/1 predictions an area under a curve equals measures that cannot take scores.
    known = [loss for loss in MEASURES.values() if not loss.weighted]
    twins = (twin for twin in known if np.allclose(values, [_tried(twin, *t) for t in trials]))
    fallback: type[Loss] = OfScores if takes_scores else OfMatrices
    kind = next((type(twin) for twin in twins), fallback)
    return kind(name, by_rows if kind.is_mean else whole, True, not takes_scores, is_gain=is_gain)


def _trial_rows(labels: int, seed: int = 0) -> LabelMatrix:
    """Return a truth and a prediction with no empty row or label, whose treatment varies."""
    rows = np.random.default_rng(seed).random((2, 11, labels)) < 0.4
    rows[:, np.arange(11), np.arange(11) % labels] = True
    rows[:, np.arange(labels) % 11, np.arange(labels)] = True
    rows[1, 0] = rows[0, 0]
    return rows.astype(int)


def _tried(of_rows: Callable, truth: LabelMatrix, prediction: FloatMatrix) -> FloatArray:
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(of_rows(truth, prediction))
    except Exception:
        return np.array(np.nan)


def _uses_sklearn(function: Callable) -> bool:
    function = getattr(function, "func", function)
    names = getattr(getattr(function, "__code__", None), "co_names", ())
    used = [function, *map(getattr(function, "__globals__", {}).get, names)]
    origins = [getattr(one, "__module__", getattr(one, "__name__", "")) for one in used]
    return any(str(origin).split(".")[0] == "sklearn" for origin in (*origins, *names))


def _suggests_matrices(function: Callable) -> bool:
    """Say whether its first argument has a capital, or it passes the keyword `axis`."""
    constants = getattr(getattr(function, "__code__", None), "co_consts", ())
    names_axis = any(isinstance(value, tuple) and "axis" in value for value in constants)
    return names_axis or next(iter(inspect.signature(function).parameters), "")[:1].isupper()


def _whole(function: Callable, truth: LabelMatrix, prediction: FloatMatrix) -> Any:
    labels = prediction.astype(int)
    value = function(truth.astype(int), labels if (labels == prediction).all() else prediction)
    return float(np.mean(value) if np.shape(value) == truth.shape[:1] else value)


def _one_row_matrices(
    function: Callable, truth: LabelMatrix, prediction: FloatMatrix
) -> FloatVector:
    return np.array(list(map(partial(_whole, function), truth[:, None], prediction[:, None])))


def _one_minus(function: Callable, truth: LabelMatrix, prediction: FloatMatrix) -> float:
    return 1 - function(truth, prediction)
