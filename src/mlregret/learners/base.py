"""What the estimators share: input checks and scikit-learn's tags."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels


def fit_unless_constant(estimator: Any, X: Any, y: np.ndarray, **fit_parameters: Any) -> Any:
    """A fitted clone, or a constant where y has one value, which most learners refuse."""
    if (y == y[0]).all():
        return DummyClassifier().fit(X, y)
    return clone(estimator).fit(X, y, **fit_parameters)


def probability_of_one(classifier: Any, X: Any) -> np.ndarray:
    """Also for a classifier that saw only one of the two values."""
    return classifier.predict_proba(X) @ (classifier.classes_ == 1).astype(float)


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
    """A transformation of a multi-label problem into problems for `estimator`."""

    estimator: Any

    def _training_data(self, X: Any, Y: Any) -> tuple[Any, np.ndarray]:
        if Y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        X = self._features(X, reset=True)
        try:
            Y = as_labels(Y, "Y")
        except InputError as error:
            raise InputError(
                f"{error}. Only binary classification is supported, with one column per label "
                "and no continuous target."
            ) from error
        check_consistent_length(X, Y)
        # As in OneVsRestClassifier: scorers take the labels for the classes.
        self.classes_ = np.arange(Y.shape[1])
        return X, Y

    def _features(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        # A DataFrame goes through as it is, so that the base learner sees its names and types.
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = get_tags(self.estimator).input_tags
        tags.input_tags.sparse = inputs.sparse
        tags.input_tags.allow_nan = inputs.allow_nan
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags
