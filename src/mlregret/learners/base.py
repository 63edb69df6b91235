"""The bases of the single-label learners and of the multi-label methods."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_consistent_length, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.errors import InputError
from mlregret.core.estimate import Estimate, marginals_of
from mlregret.core.measures import Loss, LossLike, resolve
from mlregret.core.messages import say
from mlregret.data.folds import cross_validation
from mlregret.learners.inputs import (
    checked_labels,
    checked_weights,
    is_raw,
    label_names,
    take_rows,
    with_label_names,
)

#: Under these, the paper's methods predict as they were defined to, whatever else they know.
SET_LOSSES = ("hamming", "subset", "f1")
RANK_LOSSES = ("rank", "normalized_rank")


def is_one_of(loss: Loss, names: tuple[str, ...]) -> bool:
    """A loss of the user's own may have a built-in one's name."""
    return loss.name in names and resolve(loss.name) is loss


def require_probabilities(estimator: Any, user: str) -> None:
    if not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"{user} needs probabilities, and {type(estimator).__name__} has no predict_proba; "
            "choose another learner, or wrap it in sklearn.calibration.CalibratedClassifierCV"
        )


class BaseLearner(ClassifierMixin, BaseEstimator):
    """A single-label classifier on dense or sparse features."""

    def _training_data(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """Checked features, and y as positions in `classes_`."""
        X, y = validate_data(self, X, y, **self._feature_checks())
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        name = type(self).__name__
        if len(self.classes_) < 2:
            raise InputError(f"{name} needs two classes, but y has one class")
        if len(self.classes_) > 2 and not get_tags(self).classifier_tags.multi_class:
            raise InputError(
                f"Only binary classification is supported. {name} was given "
                f"{len(self.classes_)} classes; PairwiseSVM takes any number."
            )
        return X, positions

    def _features(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **self._feature_checks())

    def _feature_checks(self) -> dict[str, Any]:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": finite}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MultiLabelClassifier(ClassifierMixin, BaseEstimator):
    """A method: it fits once, gives an `Estimate` for new rows, and decodes that for any loss.

    A subclass has `loss`, `validate` and `random_state` among its parameters, and defines `_fit`
    and `_estimate`. They get X as an array or CSR matrix. One that wraps a learner calls it
    `estimator`, and gets DataFrames and raw text as they are.
    """

    # Defaults, also for estimators that were pickled before an attribute existed.
    loss: LossLike = "hamming"
    search: str = "all"
    validate: bool = False
    random_state: Any = None
    held_out_: Estimate | None = None
    label_names_: list[str] | None = None
    #: While a MethodPipeline fits this: its earlier steps, and their input.
    _unprocessed: tuple[Any, Any] | None = None

    def _fit(self, X: Any, Y: np.ndarray, sample_weight: Any, groups: Any) -> None:
        raise NotImplementedError

    def _estimate(self, X: Any) -> Estimate:
        raise NotImplementedError

    def _has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba") if hasattr(self, "estimator") else True

    def _keeps_choice(self, loss: Loss) -> bool:
        """Whether the prediction for this loss is the method's own choice."""
        return False

    def _choose(self, X: Any) -> np.ndarray:
        """The estimate's `predicted`, for a subclass that can find it at less cost."""
        return np.asarray(self._estimate(X).predicted)

    def _requires_held_out(self) -> bool:
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on a 0/1 matrix y. Rows with equal `groups` stay together in any inner split."""
        wanted = resolve(self.loss).needs_held_out or self.validate or self._requires_held_out()
        X, Y = self._training_data(X, y)
        check_consistent_length(Y, sample_weight, groups)
        weights = checked_weights(sample_weight)
        groups = None if groups is None else np.asarray(groups)
        self.held_out_ = None
        self._fit(X, Y, weights, groups)
        if wanted and self.held_out_ is None and self._has_probabilities():
            try:
                self.held_out_ = self._held_out(X, Y, weights, groups)
            except ValueError as error:
                cause = f"the fit on two thirds of the training rows failed ({error})"
                if self._requires_held_out():
                    raise InputError(f"cannot search for alpha: {cause}") from error
                say(f"{type(self).__name__} tunes no thresholds: {cause}")
        return self

    def estimate(self, X: Any) -> Estimate:
        """All that `decode` needs to predict these rows for any loss."""
        return self._completed(self._estimate(self._features(X)))

    def decode(self, estimate: Estimate, loss: LossLike) -> np.ndarray:
        """This method's prediction for `loss`. It needs no fit."""
        loss = resolve(loss)
        if self._keeps_choice(loss):
            return np.asarray(estimate.predicted, dtype=int)
        return loss.decode(self.adjusted_for(estimate, loss), self.search)

    def marginals_of(self, estimate: Estimate) -> np.ndarray | None:
        """This method's label probabilities, if it has any. It needs no fit."""
        return marginals_of(self.adjusted_for(estimate, resolve(self.loss)))

    def adjusted_for(self, estimate: Estimate, loss: Loss) -> Estimate:
        """For methods that share one fit, and each read its estimate in their own way."""
        return estimate

    def predict(self, X: Any, loss: LossLike | None = None) -> Any:
        """The prediction for `loss`, by default the estimator's own.

        It is a DataFrame if the training labels were one with named columns.
        """
        loss = resolve(self.loss if loss is None else loss)
        if self._keeps_choice(loss):
            prediction = self._choose(self._features(X)).astype(int)
        else:
            prediction = self.decode(self._predictive(X), loss)
        return with_label_names(prediction, self.label_names_, X)

    @available_if(lambda self: self._has_probabilities())
    def predict_proba(self, X: Any) -> Any:
        """Each label's probability of being 1."""
        return with_label_names(self.marginals_of(self._predictive(X)), self.label_names_, X)

    @available_if(lambda self: self._has_probabilities())
    def predict_distribution(self, X: Any, loss: LossLike | None = None) -> LabelSetDistribution:
        """Each row's distribution over label sets. `loss` matters only where alpha is searched."""
        loss = resolve(self.loss if loss is None else loss)
        return LabelSetDistribution.of(self.adjusted_for(self._predictive(X), loss))

    def _predictive(self, X: Any) -> Estimate:
        """The estimate, which a subclass may give without its own choice."""
        return self.estimate(X)

    def _completed(self, estimate: Estimate) -> Estimate:
        return replace(estimate, held_out=self.held_out_)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _held_out(self, X: Any, Y: np.ndarray, weights: Any, groups: Any) -> Estimate:
        kept, held = cross_validation(len(Y), 3, self._seed(), groups)[0]
        if not len(kept):
            raise InputError("too few training rows or groups to hold some out")
        inner = type(self)(**self.get_params(deep=False))
        preprocessing, X = self._unprocessed or (None, X)
        X_kept, X_held = take_rows(X, kept), take_rows(X, held)
        if preprocessing is not None:
            preprocessing = clone(preprocessing)
            X_kept = preprocessing.fit_transform(X_kept, Y[kept])
            X_held = preprocessing.transform(X_held)
        features = inner._training_data(X_kept, Y[kept])
        inner._fit(*features, take_rows(weights, kept), take_rows(groups, kept))
        return replace(inner.estimate(X_held), truth=Y[held])

    def _training_data(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        X, Y = self._features(X, reset=True), checked_labels(y)
        check_consistent_length(X, Y)
        self.label_names_ = label_names(y)
        # As in OneVsRestClassifier, the labels are the classes. But scorers take two classes for
        # a binary problem, so there each label lists its own, as in MultiOutputClassifier.
        labels = Y.shape[1]
        self.classes_ = np.arange(labels) if labels > 2 else np.tile([0, 1], (labels, 1))
        return X, Y

    def _features(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        checks: dict[str, Any] = {"accept_sparse": "csr"}
        if hasattr(self, "estimator"):
            # The learner judges the values, and sees a DataFrame's names and types.
            as_it_is = hasattr(X, "columns") or is_raw(X)
            checks |= {"skip_check_array": as_it_is, "dtype": None, "ensure_all_finite": False}
        elif get_tags(self).input_tags.allow_nan:
            checks["ensure_all_finite"] = "allow-nan"
        return validate_data(self, X, reset=reset, **checks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        learner: Any = getattr(self, "estimator", None)
        tags.input_tags.sparse = learner is None
        if hasattr(learner, "__sklearn_tags__"):
            inputs = get_tags(learner).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = inputs.sparse, inputs.allow_nan
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


class LearnerWrapper(MultiLabelClassifier):
    """A method that hands its problems to a learner."""

    def __init__(
        self,
        estimator: Any,
        loss: LossLike = "hamming",
        validate: bool = False,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.validate = validate
        self.random_state = random_state
