"""The base of the methods that scale their own features."""

import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.arrays import Features
from mlregret.learners.base import MultiLabelClassifier
from mlregret.learners.inputs import is_raw


class RawFeatureClassifier(MultiLabelClassifier):
    """A method that has a `Scaler`, and so takes missing values, DataFrames and lists of texts."""

    _takes_unknown_labels = True

    def _features(self, X: Features, reset: bool = False) -> Features:
        """Check X. A list of texts becomes a DataFrame with one column, whose name is 0."""
        if is_raw(X) and isinstance(next(iter(X)), str):
            X = pd.DataFrame({0: pd.array(list(X), dtype="string")})
        if not isinstance(X, pd.DataFrame):
            return super()._features(X, reset)
        if not reset:
            check_is_fitted(self)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
