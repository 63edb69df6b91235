"""The bases of our single-label classifiers, to which a method hands its problems."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.arrays import Features, IntVector, Matrix, MatrixLike
from mlregret.core.errors import InputError
from mlregret.learners.inputs import Classes
from mlregret.learners.saving.stored import stored


@stored("learner", "classes_", "n_features_in_", "feature_names_in_")
class BaseLearner(ClassifierMixin, BaseEstimator):
    """A single-label classifier on dense or sparse features."""

    classes_: Classes  #: the distinct values of y, sorted

    def _training_data(self, X: Features, y: ArrayLike) -> tuple[Matrix, IntVector]:
        """Set `classes_`. Return the checked features, and y as positions in `classes_`."""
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

    def _features(self, X: Features) -> Matrix:
        """Check new rows against the training rows' columns."""
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **self._feature_checks())

    def _feature_checks(self) -> dict[str, Any]:
        """Return the arguments with which scikit-learn checks and converts X."""
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": finite}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class BinaryLearner(BaseLearner):
    """A classifier of two classes, whose `decision_function` is positive for the second."""

    def predict(self, X: MatrixLike) -> Classes:
        """Return the second class where a row's score is positive, and otherwise the first.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        """
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
