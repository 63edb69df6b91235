"""Fitting and asking the learner that a method wraps, which may be anyone's."""

from collections.abc import Iterable
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from mlregret.core.errors import InputError
from mlregret.core.messages import progress
from mlregret.core.sparsity import dense

#: The score of a label that was always 1 in training, and minus that of one that was always 0.
CERTAIN_SCORE = 1e9


def weight_parameters(learner: Any, weights: np.ndarray | None) -> dict[str, Any]:
    """The arguments that give `weights` to the learner's fit; in a Pipeline, to its last step."""
    if weights is None:
        return {}
    if isinstance(learner, Pipeline):
        name, last = learner.steps[-1]
        return {f"{name}__{key}": weights for key in weight_parameters(last, weights)}
    parameters = signature(learner.fit).parameters.values()
    if not any(
        each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in parameters
    ):
        raise InputError(
            f"{type(learner).__name__} takes no sample_weight; leave it out, or choose a learner "
            "that does, such as LogisticRegression or SVC"
        )
    return {"sample_weight": weights}


def fit_unless_constant(learner: Any, X: Any, y: np.ndarray, **fit_parameters: Any) -> Any:
    """A fitted clone, or a constant where y has one value, which most learners refuse."""
    if (y == y[0]).all():
        return DummyClassifier().fit(X, y)
    fitted = clone(learner)
    fitted.fit(X, y, **fit_parameters)
    return fitted


def fit_labels(
    learner: Any, inputs: Iterable[Any], Y: np.ndarray, n_jobs: int | None, **fit_parameters: Any
) -> list[Any]:
    """One classifier per label, each on the next of `inputs`."""
    tasks = (
        delayed(fit_unless_constant)(learner, X, y, **fit_parameters)
        for X, y in zip(inputs, Y.T.copy(), strict=False)
    )
    # Threads, where processes would each need a copy of what the labels share.
    prefer = "threads" if "_shared" in fit_parameters else None
    fitted = []
    for classifier in Parallel(n_jobs, prefer=prefer, return_as="generator")(tasks):
        fitted.append(classifier)
        progress("fitting labels", len(fitted), Y.shape[1])
    return fitted


def offers(learner: Any, shortcut: str) -> bool:
    """An inherited shortcut does not count: it would bypass whatever the subclass changes."""
    return shortcut in vars(type(learner))


def output_of(learner: Any, method: str, X: Any) -> np.ndarray:
    return without_nan(getattr(learner, method)(X), learner, method)


def without_nan(output: Any, learner: Any, method: str) -> np.ndarray:
    values = dense(output)
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise InputError(f"{type(learner).__name__}.{method} returned NaN")
    return values


def probability_of_one(classifier: Any, X: Any) -> np.ndarray:
    """Also for a classifier that saw only one of the two values."""
    return output_of(classifier, "predict_proba", X) @ (classifier.classes_ == 1).astype(float)


def score_of_one(classifier: Any, X: Any) -> np.ndarray:
    """Also for the constant that stands in for a classifier."""
    if hasattr(classifier, "decision_function"):
        return output_of(classifier, "decision_function", X)
    return np.where(classifier.predict(X) == 1, CERTAIN_SCORE, -CERTAIN_SCORE)
