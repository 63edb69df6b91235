"""A user's own measure: a function of two vectors, or one of two matrices."""

import inspect
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.estimate import Estimate, marginals_of
from mlregret.core.loss import InstanceLoss, Loss
from mlregret.core.measures.f1 import f1
from mlregret.core.measures.per_label import hamming
from mlregret.core.measures.rank import Ranking
from mlregret.core.measures.subset import subset
from mlregret.core.measures.thresholded_f1 import Tuned, macro_f1, micro_f1
from mlregret.core.messages import say
from mlregret.core.sampling import THRESHOLDS

# A function with a weight per label works for one number of labels only.
_TRIED_LABELS = (6, *range(1, 1025))
_IMPORTED: dict[tuple[str, Any], Loss] = {}


class OfMatrices(Tuned):
    """Nothing is known of it, so the held-out rows choose among decoders and thresholds."""

    def _tune(self, held_out: Any) -> Any:
        rules = [hamming, subset, f1, micro_f1, macro_f1, *THRESHOLDS]
        rows = replace(held_out, held_out=held_out)
        values = [self(held_out.truth, self._apply(rule, rows)) for rule in rules]
        # Precision, for one, may be undefined where a rule predicts nothing.
        return rules[np.nan_to_num(values, nan=np.inf).argmin()]

    def _apply(self, setting: Any, estimate: Estimate) -> np.ndarray:
        if isinstance(setting, Loss):
            return setting.decode(estimate)
        return (marginals_of(estimate) > setting).astype(int)


class OfScores(Ranking):
    is_mean = False


def instancewise(function: InstanceLoss, name: str = "custom") -> Loss:
    """A loss from a function of one true and one predicted 0/1 vector.

    >>> missed = instancewise(lambda y, h: (y > h).sum())
    >>> missed([[1, 1, 0]], [[0, 0, 1]])
    2.0
    """
    return Loss(name, partial(row_by_row, function))


def row_by_row(function: InstanceLoss, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    pairs = zip(truth.astype(int), prediction.astype(int), strict=True)
    return np.array([float(function(y, h)) for y, h in pairs])


def imported(name: str, known: Iterable[Loss]) -> Loss:
    """The Loss or function called `module.function`, as a Loss of that name."""
    module, _, attribute = name.rpartition(".")
    try:
        found = getattr(import_module(module), attribute)
    except Exception as error:
        raise InputError(
            f"cannot import the loss {name}: {type(error).__name__}: {error}"
        ) from error
    if not callable(found):
        raise InputError(f"the loss {name} must be a function or a Loss")
    if (name, found) not in _IMPORTED:
        is_loss = isinstance(found, Loss)
        loss = replace(found, name=name, title="") if is_loss else _read(found, name, known)
        _IMPORTED[name, found] = loss
    return _IMPORTED[name, found]


def _read(function: Callable, name: str, known: Iterable[Loss]) -> Loss:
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
    perfect, faulty = (_tried(of_rows, truth, each) for each in (truth, prediction))
    is_gain = bool(np.nansum(perfect - faulty) > 0)
    hint = " (for matrices, name its first argument Y)" if of_vectors and takes_either else ""
    arguments = "two label vectors" if of_vectors else "two matrices"
    say(
        f"{name}: read as a function of {arguments}{hint}"
        + ("; higher is better, so its loss is 1 minus its value" if is_gain else "")
    )
    function = partial(_one_minus, function) if is_gain else function
    if of_vectors:
        return Loss(name, partial(_finite, name, partial(row_by_row, function)), is_gain=is_gain)
    return _of_matrices(function, name, is_gain, from_sklearn, known, labels)


def _of_matrices(
    function: Callable,
    name: str,
    is_gain: bool,
    from_sklearn: bool,
    known: Iterable[Loss],
    labels: int,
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
    twins = (twin for twin in known if np.allclose(values, [_tried(twin, *t) for t in trials]))
    fallback: type[Loss] = OfScores if takes_scores else OfMatrices
    kind = next((type(twin) for twin in twins), fallback)
    return kind(name, by_rows if kind.is_mean else whole, True, not takes_scores, is_gain=is_gain)


def _trial_rows(labels: int, seed: int = 0) -> np.ndarray:
    """A truth and a prediction with no empty row or label, whose treatment varies."""
    rows = np.random.default_rng(seed).random((2, 11, labels)) < 0.4
    rows[:, np.arange(11), np.arange(11) % labels] = True
    rows[:, np.arange(labels) % 11, np.arange(labels)] = True
    rows[1, 0] = rows[0, 0]
    return rows.astype(int)


def _tried(of_rows: Callable, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(of_rows(truth, prediction))
    except Exception:
        return np.array(np.nan)


def _uses_sklearn(function: Any) -> bool:
    function = getattr(function, "func", function)
    names = getattr(getattr(function, "__code__", None), "co_names", ())
    used = [function, *map(getattr(function, "__globals__", {}).get, names)]
    origins = [getattr(one, "__module__", getattr(one, "__name__", "")) for one in used]
    return any(str(origin).split(".")[0] == "sklearn" for origin in (*origins, *names))


def _suggests_matrices(function: Callable) -> bool:
    """Its first argument has a capital, or it passes the keyword `axis`."""
    constants = getattr(getattr(function, "__code__", None), "co_consts", ())
    names_axis = any(isinstance(each, tuple) and "axis" in each for each in constants)
    return names_axis or next(iter(inspect.signature(function).parameters), "")[:1].isupper()


def _whole(function: Callable, truth: np.ndarray, prediction: np.ndarray) -> Any:
    labels = prediction.astype(int)
    value = function(truth.astype(int), labels if (labels == prediction).all() else prediction)
    return float(np.mean(value) if np.shape(value) == truth.shape[:1] else value)


def _one_row_matrices(function: Callable, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    return np.array(list(map(partial(_whole, function), truth[:, None], prediction[:, None])))


def _finite(name: str, of_rows: Callable, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = of_rows(truth, prediction)
    if not np.isfinite(values).all():
        row = np.isfinite(values).argmin()
        raise InputError(
            f"the loss {name} is not finite for a row with {truth[row].sum():g} true and "
            f"{prediction[row].sum():g} predicted labels"
        )
    return values


def _one_minus(function: Callable, truth: np.ndarray, prediction: np.ndarray) -> float:
    return 1 - function(truth, prediction)
