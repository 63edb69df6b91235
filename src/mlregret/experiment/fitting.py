"""Fitting one model on one fold."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels, distinct_label_sets
from mlregret.core.limits import DEFAULT_LIMITS, Limits, is_one_vs_one
from mlregret.core.sparsity import with_32_bit_indices
from mlregret.experiment.learner_specs import build_learner
from mlregret.experiment.predictions import FoldOutput
from mlregret.experiment.splits import Split, validation_split
from mlregret.learners.chain.prefix_tree import ChainModel
from mlregret.learners.powerset import LabelPowerset
from mlregret.learners.preprocessing import Preprocessor
from mlregret.learners.relevance import BinaryRelevance

Arrays = dict[str, np.ndarray]


def fit_splits(
    model: dict[str, Any], splits: Iterable[Split], limits: Limits = DEFAULT_LIMITS
) -> Iterator[FoldOutput]:
    for split in splits:
        try:
            yield _fit_split(
                model, validation_split(split) if "holdout" in model else split, limits
            )
        except Exception as error:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(f"repeat {split.repeat}, fold {split.fold}: {cause}") from error


def _fit_split(model: dict[str, Any], split: Split, limits: Limits) -> FoldOutput:
    learner, Y = build_learner(model, split.seed), split.train.Y.astype(int)
    preprocessor = Preprocessor(split.train.categories, scale=model["preprocessing"] == "scale")
    X, X_test = preprocessor.fit_transform(split.train.X), preprocessor.transform(split.test.X)
    if sparse.issparse(X):
        X, X_test = (_for_learner(learner, part, limits) for part in (X, X_test))
    if model["type"] == "lp":
        label_sets = len(distinct_label_sets(Y)[0])
        if is_one_vs_one(model):
            limits.check_label_sets(label_sets, "the training rows")
        limits.check_dense(X_test.shape[0], label_sets, "LP's probabilities", "Run BR alone")
    arrays = _FITS[model["type"]](learner, X, Y, X_test, split.seed)
    predicted, truth = as_labels(arrays.pop("predicted"), "the prediction"), split.test.Y
    if predicted.shape != truth.shape:
        raise InputError(f"the prediction has shape {predicted.shape}, not {truth.shape}")
    return FoldOutput(
        split.repeat, split.fold, split.test_rows, truth.astype(np.int8), predicted, **arrays
    )


def _for_learner(learner: Any, X: Any, limits: Limits) -> Any:
    if hasattr(learner, "__sklearn_tags__") and get_tags(learner).input_tags.sparse:
        return with_32_bit_indices(X)
    rows, columns = X.shape
    limits.check_dense(rows, columns, "this learner needs dense features", "Choose another")
    return X.toarray()


def _binary_relevance(learner: Any, X: Any, Y: np.ndarray, X_test: Any, seed: int) -> Arrays:
    fitted = BinaryRelevance(learner).fit(X, Y)
    arrays = {"predicted": fitted.predict(X_test)}
    if hasattr(fitted, "predict_proba"):
        arrays["marginals"] = fitted.predict_proba(X_test)
    return arrays


def _label_powerset(learner: Any, X: Any, Y: np.ndarray, X_test: Any, seed: int) -> Arrays:
    fitted = LabelPowerset(learner).fit(X, Y)
    arrays = {"predicted": fitted.predict(X_test)}
    if hasattr(fitted, "predict_proba"):
        arrays["label_sets"], arrays["frequencies"] = fitted.label_sets_, fitted.frequencies_
        arrays["probabilities"] = fitted._set_probabilities(X_test)
    return arrays


def _chain(learner: Any, X: Any, Y: np.ndarray, X_test: Any, seed: int) -> Arrays:
    fitted = ChainModel(learner, seed).fit(X, Y)
    label_sets, probabilities = fitted._label_set_probabilities(X_test)
    return {
        "predicted": fitted._joint_mode(X_test),
        "label_sets": label_sets,
        "probabilities": probabilities.data,
        "indices": probabilities.indices,
        "indptr": probabilities.indptr,
    }


def _estimator(learner: Any, X: Any, Y: np.ndarray, X_test: Any, seed: int) -> Arrays:
    learner.fit(X, Y)
    predicted = learner.predict(X_test)
    return {"predicted": predicted.reshape(-1, 1) if predicted.ndim == 1 else predicted}


_FITS = {"br": _binary_relevance, "lp": _label_powerset, "pcc": _chain, "estimator": _estimator}
