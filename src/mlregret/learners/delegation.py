"""Fitting and asking the learner that a method wraps, which may be anyone's."""

from collections.abc import Iterable
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from mlregret.core.arrays import Features, FloatVector, IntVector, LabelMatrix, MatrixLike
from mlregret.core.errors import InputError
from mlregret.core.messages import progress
from mlregret.core.sparsity import dense
from mlregret.learners.inputs import Weights, take_rows


def weight_parameters(learner: BaseEstimator, weights: Weights) -> dict[str, Any]:
    """Return the arguments that give `weights` to a learner's fit, or a Pipeline's last step."""
    if weights is None:
        return {}
    if isinstance(learner, Pipeline):
        name, last = learner.steps[-1]
        return {f"{name}__{key}": weights for key in weight_parameters(last, weights)}
    parameters = signature(learner.fit).parameters.values()
    takes_weights = any(
        parameter.name == "sample_weight" or parameter.kind is parameter.VAR_KEYWORD
        for parameter in parameters
    )
    if not takes_weights:
        raise InputError(
            f"{type(learner).__name__} takes no sample_weight; leave it out, or choose a learner "
            "that does, such as LogisticRegression or SVC"
        )
    return {"sample_weight": weights}


def fit_unless_constant(
    learner: BaseEstimator, X: Features, y: IntVector, **fit_parameters: object
) -> BaseEstimator:
    """Fit a clone of the learner, or a constant where y has one value, which most refuse."""
    if (y == y[0]).all():
        return DummyClassifier().fit(X, y)
    fitted = clone(learner)
    fitted.fit(X, y, **fit_parameters)
    return fitted


def _fit_known(
    learner: BaseEstimator, X: Features, y: NDArray, **fit_parameters: object
) -> BaseEstimator:
    """Fit one label on the rows where it is known. If there are none, it is never predicted."""
    known = np.flatnonzero(~np.isnan(y))
    if 0 < len(known) < len(y):
        fit_parameters.pop("_shared", None)  # which was made from all rows
        fit_parameters = {key: take_rows(weights, known) for key, weights in fit_parameters.items()}
        X = take_rows(X, known)
        y = y[known]
    return fit_unless_constant(learner, X, (y == 1).astype(np.int8), **fit_parameters)


def fit_labels(
    learner: BaseEstimator,
    inputs: Iterable[Features],
    Y: LabelMatrix,
    n_jobs: int | None,
    **fit_parameters: object,
) -> list[BaseEstimator]:
    """Fit one classifier per column of Y, each on the next of `inputs`."""
    columns = Y.T.copy()
    tasks = (
        delayed(_fit_known)(learner, X, y, **fit_parameters)
        for X, y in zip(inputs, columns, strict=False)
    )
    # Threads, where processes would each need a copy of what the labels share.
    prefer = "threads" if "_shared" in fit_parameters else None
    workers = Parallel(n_jobs, prefer=prefer, return_as="generator")
    fitted = []
    for classifier in workers(tasks):
        fitted.append(classifier)
        progress("fitting labels", len(fitted), Y.shape[1])
    return fitted


def offers(learner: BaseEstimator, shortcut: str) -> bool:
    """Say whether the class itself defines a method. One inherited would bypass its changes."""
    return shortcut in vars(type(learner))


def output_of(learner: BaseEstimator, method: str, X: Features) -> NDArray:
    """Call the learner's method of this name on X, and return its output, dense and checked."""
    return without_nan(getattr(learner, method)(X), learner, method)


def without_nan(output: MatrixLike, learner: BaseEstimator, method: str) -> NDArray:
    """Make dense what the learner's method returned, and refuse it if it holds NaN."""
    values = dense(output)
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise InputError(f"{type(learner).__name__}.{method} returned NaN")
    return values


def probability_of_one(classifier: BaseEstimator, X: Features) -> FloatVector:
    """Return each row's probability of class 1, even if the classifier saw only one class."""
    probabilities = output_of(classifier, "predict_proba", X)
    is_one = classifier.classes_ == 1
    return probabilities @ is_one.astype(float)


def score_of_one(classifier: BaseEstimator, X: Features, certain: float) -> FloatVector:
    """Return each row's score for class 1. A constant classifier scores plus or minus `certain`."""
    if hasattr(classifier, "decision_function"):
        return output_of(classifier, "decision_function", X)
    return np.where(classifier.predict(X) == 1, certain, -certain)
