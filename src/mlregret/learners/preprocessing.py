"""WEKA's preparation of features for an SVM."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.sparsity import dense

_CHECKS = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}


class Preprocessor(TransformerMixin, BaseEstimator):
    """Encode nominal columns and, with `scale`, fill missing values and scale to [0, 1].

    `categories` maps a nominal column to its values; the column holds their positions. One with
    more than two values is one-hot encoded, after all the other columns.
    """

    def __init__(
        self, categories: dict[int, tuple[str, ...]] | None = None, scale: bool = True
    ) -> None:
        self.categories = categories
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, **_CHECKS)
        categories = self.categories or {}
        self.one_hot_ = {c: values for c, values in sorted(categories.items()) if len(values) > 2}
        self.kept_ = [column for column in range(X.shape[1]) if column not in self.one_hot_]
        if self.scale:
            encoded = self._encoded(X)
            self.fill_ = self._means_and_modes(encoded)
            filled = _filled(encoded, self.fill_)
            low, high = dense(filled.min(axis=0)).ravel(), dense(filled.max(axis=0)).ravel()
            # Dividing by infinity turns a constant column into 0, in test rows too.
            self.span_ = np.where(high > low, high - low, np.inf)
            # Shifting a sparse column with negative values would fill it. An SVM with a free
            # intercept cannot tell the difference.
            self.shift_ = np.maximum(low, 0) if sparse.issparse(X) else low
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        encoded = self._encoded(validate_data(self, X, reset=False, **_CHECKS))
        if not self.scale:
            return encoded
        filled = _filled(encoded, self.fill_)
        if not sparse.issparse(filled):
            return (filled - self.shift_) / self.span_
        ones = sparse.csr_array(np.ones((filled.shape[0], 1)))
        scaled = filled - ones @ sparse.csr_array(self.shift_[None])
        scaled.data /= self.span_[scaled.indices]
        return scaled

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        if input_features is None:
            numbered = [f"x{column}" for column in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", numbered)
        names = [input_features[column] for column in self.kept_]
        for column, values in self.one_hot_.items():
            names += [f"{input_features[column]}={value}" for value in values]
        return np.array(names, dtype=object)

    def _encoded(self, X: Any) -> Any:
        blocks = [X[:, self.kept_]]
        for column, values in self.one_hot_.items():
            blocks.append(_one_hot(dense(X[:, [column]]).ravel(), len(values)))
        if sparse.issparse(X):
            return sparse.csr_array(sparse.hstack(blocks))
        return np.ascontiguousarray(np.hstack([dense(block) for block in blocks]))

    def _means_and_modes(self, encoded: Any) -> np.ndarray:
        zeros, ones = np.zeros(encoded.shape[1]), np.ones(encoded.shape[1])
        with_zeros = _filled(encoded, zeros)
        missing = (_filled(encoded, ones) - with_zeros).sum(axis=0)
        fill = with_zeros.sum(axis=0) / np.maximum(encoded.shape[0] - missing, 1)
        two_valued = np.isin(self.kept_, list(self.categories or {})).nonzero()
        fill[two_valued] = fill[two_valued] > 0.5
        start = len(self.kept_)
        for values in self.one_hot_.values():
            block = fill[start : start + len(values)]
            block[:] = np.arange(len(values)) == block.argmax()
            start += len(values)
        return fill

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _one_hot(positions: np.ndarray, width: int) -> sparse.csr_array:
    """A missing value stays missing in every column."""
    missing = np.isnan(positions)
    choices = sparse.vstack([sparse.eye_array(width), np.full((1, width), np.nan)], format="csr")
    return choices[np.where(missing, width, positions).astype(int)]


def _filled(X: Any, fill: np.ndarray) -> Any:
    if not sparse.issparse(X):
        return np.where(np.isnan(X), fill, X)
    data = np.where(np.isnan(X.data), fill[X.indices], X.data)
    return sparse.csr_array((data, X.indices, X.indptr), shape=X.shape)
