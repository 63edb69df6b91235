"""WEKA's preparation of features for an SVM, and TF-IDF for text."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import Categories, Features, FloatVector, Matrix
from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.sparsity import dense, with_32_bit_indices
from mlregret.learners.saving.stored import stored
from mlregret.learners.text.features import TextFeatures

#: How scikit-learn is to check and convert numbers.
_CHECKS = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}


@stored(
    "preprocessor",
    "texts_",
    "levels_",
    "one_hot_",
    "kept_",
    "fill_",
    "shift_",
    "span_",
    "n_features_in_",
    "feature_names_in_",
)
class Preprocessor(TransformerMixin, BaseEstimator):
    """Encode nominal columns and, with `scale`, fill missing values and scale to [0, 1].

    `categories` maps a nominal column to its values; the column holds their positions. One with
    more than two values is one-hot encoded, after all the other columns. In a DataFrame, a
    `category` column is nominal too, and a column of strings is text: its `TextFeatures` come
    last, unscaled, and make the output a single-precision CSR matrix.

    With `dense_cells`, sparse output is made dense, and refused if it has more cells. With
    `many_sparse`, over 100 categories make the output sparse, and a missing one of them all zeros.
    A term is kept if `min_rows` texts have it.
    """

    # By the position of a column in the input:
    texts_: dict[int, TextFeatures]  #: what turns each text column into features
    levels_: dict[int, tuple]  #: the values of each `category` column that `categories` lacks
    one_hot_: dict[int, tuple]  #: the values of each nominal column that has more than two
    kept_: list[int]  #: the other columns, which stay one column each
    # With `scale`, for each encoded column other than text:
    fill_: FloatVector  #: what replaces a missing value
    shift_: FloatVector  #: what is then subtracted
    span_: FloatVector  #: what the difference is divided by

    def __init__(
        self,
        categories: Categories | None = None,
        scale: bool = True,
        dense_cells: float | None = None,
        many_sparse: bool = False,
        min_rows: int = 2,
    ) -> None:
        self.categories = categories
        self.scale = scale
        self.dense_cells = dense_cells
        self.many_sparse = many_sparse
        self.min_rows = min_rows

    def fit(self, X: Features, y: object = None) -> Self:
        """Learn which columns are text or nominal and, with `scale`, each column's range."""
        self._find_texts_and_levels(X)
        numbers = self.numbers(X, reset=True)
        nominal = {**(self.categories or {}), **self.levels_}
        self.one_hot_ = {
            column: values for column, values in sorted(nominal.items()) if len(values) > 2
        }
        self.kept_ = [
            column
            for column in range(numbers.shape[1])
            if column not in self.one_hot_ and column not in self.texts_
        ]
        if self.scale:
            self._fit_scale(numbers)
        return self

    def _find_texts_and_levels(self, X: Features) -> None:
        """Fit a DataFrame's text columns, and note the values of its `category` columns."""
        self.texts_ = {}
        self.levels_ = {}
        if not isinstance(X, pd.DataFrame):
            return
        for column, (_, cells) in enumerate(X.items()):
            if column in (self.categories or {}):
                continue
            if _is_text(cells):
                self.texts_[column] = TextFeatures(self.min_rows).fit(cells)
            elif cells.dtype == "category":
                self.levels_[column] = tuple(_category_keys(cells.cat.categories))

    def _fit_scale(self, numbers: Matrix) -> None:
        encoded = self._encoded(numbers)
        self.fill_ = self._means_and_modes(encoded)
        filled = _filled(encoded, self.fill_)
        low = dense(filled.min(axis=0)).ravel()
        high = dense(filled.max(axis=0)).ravel()
        # Dividing by infinity turns a constant column into 0, in test rows too.
        self.span_ = np.where(high > low, high - low, np.inf)
        # Shifting a sparse column with negative values would fill it. An SVM with a free
        # intercept cannot tell the difference.
        self.shift_ = np.maximum(low, 0) if sparse.issparse(numbers) else low

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        if self.scale:
            encoded = len(self.kept_) + sum(map(len, self.one_hot_.values()))
            for of_encoded in (self.fill_, self.shift_, self.span_):
                check_shape(of_encoded, encoded)

    def transform(self, X: Features) -> Matrix:
        """Return the kept columns, then the one-hot categories, then the texts' features."""
        check_is_fitted(self)
        result = self._encoded(self.numbers(X))
        if self.scale:
            result = self._scaled(result)
        if self.texts_ and isinstance(X, pd.DataFrame):
            parts = [sparse.csr_array(result, dtype=np.float32)] if result.shape[1] else []
            parts += [text.transform(X.iloc[:, column]) for column, text in self.texts_.items()]
            result = sparse.hstack(parts, format="csr") if len(parts) > 1 else parts[0]
        if isinstance(result, np.ndarray):
            return result
        if self.dense_cells is None:
            return with_32_bit_indices(result)
        rows, columns = result.shape
        Limits(dense_cells=self.dense_cells).check_dense(
            rows, columns, "the learner takes no sparse features", "Choose one that does"
        )
        return result.toarray()

    def numbers(self, X: Features, reset: bool = False) -> Matrix:
        """Check X, and put positions for a DataFrame's categories and 0 for its text."""
        if not self.texts_ and not self.levels_:
            return validate_data(self, X, reset=reset, **_CHECKS)
        if not isinstance(X, pd.DataFrame):
            raise InputError("X must be a DataFrame, as in training, for its text or categories")
        X = validate_data(self, X, reset=reset, skip_check_array=True).copy(deep=False)
        if len(self.texts_) == X.shape[1]:
            return np.zeros(X.shape)
        for column in self.texts_:
            X.isetitem(column, np.zeros(len(X)))
        for column, levels in self.levels_.items():
            cells = X.iloc[:, column]
            keys = _category_keys(cells.astype(object).infer_objects())
            positions = pd.Index(levels).get_indexer(keys)
            is_unseen_or_missing = (positions < 0) | cells.isna()
            X.isetitem(column, np.where(is_unseen_or_missing, np.nan, positions))
        return check_array(X, **_CHECKS)

    def _scaled(self, encoded: Matrix) -> Matrix:
        """Fill the gaps, and map each column's range in training onto [0, 1]."""
        filled = _filled(encoded, self.fill_)
        if not sparse.issparse(filled):
            return (filled - self.shift_) / self.span_
        ones = sparse.csr_array(np.ones((filled.shape[0], 1)))
        scaled = filled - ones @ sparse.csr_array(self.shift_[None])
        scaled.data /= self.span_[scaled.indices]
        return scaled

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """Name the output's columns. That of a category is `column=value`."""
        if input_features is None:
            numbered = [f"x{column}" for column in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", numbered)
        names = [input_features[column] for column in self.kept_]
        for column, values in self.one_hot_.items():
            names += [f"{input_features[column]}={value}" for value in values]
        for column, text in self.texts_.items():
            names += text.get_feature_names_out([input_features[column]])
        return np.array(names, dtype=object)

    def _encoded(self, X: Matrix) -> Matrix:
        """Return the kept columns of `numbers`, and then the one-hot categories."""
        blocks = [X[:, self.kept_]]
        has_many = False
        for column, values in self.one_hot_.items():
            is_many = self.many_sparse and len(values) > 100
            has_many |= is_many
            positions = dense(X[:, [column]]).ravel()
            blocks.append(_one_hot(positions, width=len(values), gap=0 if is_many else np.nan))
        if has_many or sparse.issparse(X):
            return sparse.csr_array(sparse.hstack(list(map(sparse.csr_array, blocks))))
        return np.ascontiguousarray(np.hstack([dense(block) for block in blocks]))

    def _means_and_modes(self, encoded: Matrix) -> np.ndarray:
        """Return what fills each encoded column's gaps: its mean, or the commonest category."""
        rows, width = encoded.shape
        with_zeros = _filled(encoded, np.zeros(width))
        missing = (_filled(encoded, np.ones(width)) - with_zeros).sum(axis=0)
        fill = with_zeros.sum(axis=0) / np.maximum(rows - missing, 1)
        two_valued = np.isin(self.kept_, [*(self.categories or {}), *self.levels_]).nonzero()
        fill[two_valued] = fill[two_valued] > 0.5
        start = len(self.kept_)
        for values in self.one_hot_.values():
            block = fill[start : start + len(values)]
            block[:] = np.arange(len(values)) == block.argmax()
            start += len(values)
        return fill

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags


def _is_text(cells: pd.Series) -> bool:
    """Tell whether a column is text. Strings of numbers are not, unless its dtype is "string"."""
    if not isinstance(cells.dtype, pd.StringDtype) and cells.dtype != object:
        return False
    if getattr(cells.dtype, "na_value", None) is pd.NA:
        return True
    try:
        cells.astype(float)
    except (TypeError, ValueError):
        return any(isinstance(cell, str) for cell in cells)
    return False


def _category_keys(values: pd.Index | pd.Series) -> list:
    """Return what categories are matched by: a number itself, so that 1 is 1.0, or else text."""
    return [value if isinstance(value, int | float) else str(value) for value in values.tolist()]


def _one_hot(positions: FloatVector, width: int, gap: float) -> sparse.csr_array:
    """Give each category a column. A missing value is `gap` in all of them."""
    # A row for each category, and a last one for a missing value.
    codes = sparse.vstack([sparse.eye_array(width), np.full((1, width), gap)], format="csr")
    return codes[np.where(np.isnan(positions), width, positions).astype(int)]


def _filled(X: Matrix, fill: FloatVector) -> Matrix:
    """Replace each NaN by its column's entry in `fill`."""
    if isinstance(X, np.ndarray):
        return np.where(np.isnan(X), fill, X)
    data = np.where(np.isnan(X.data), fill[X.indices], X.data)
    return sparse.csr_array((data, X.indices, X.indptr), shape=X.shape)
