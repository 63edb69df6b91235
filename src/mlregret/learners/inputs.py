"""What callers hand to a multi-label estimator: labels, their names, weights and raw rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlregret.core.arrays import Features, FloatVector, IntVector, LabelMatrix, MatrixLike
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels, as_matrix

if TYPE_CHECKING:
    import pandas as pd

Weights: TypeAlias = FloatVector | None  #: one per row
Groups: TypeAlias = NDArray[Any] | None  #: one name or number per row
Classes: TypeAlias = NDArray[Any]  #: a vector of a single-label classifier's classes
#: Rows by labels: a DataFrame if the labels have names.
PerLabel: TypeAlias = Union[NDArray[Any], "pd.DataFrame"]


def checked_labels(y: MatrixLike) -> LabelMatrix:
    """Return the labels as bytes or, if some are unknown and so NaN, as floats."""
    try:
        matrix = as_matrix(y, "Y")
        is_unknown = np.isnan(matrix)
        labels = as_labels(np.where(is_unknown, 0, matrix), "Y")  # which checks the known ones
        return matrix.astype(np.float32) if is_unknown.any() else labels
    except InputError as error:
        raise InputError(
            f"{error}. Only binary classification is supported, with one column per label and no "
            "continuous target. sklearn.preprocessing.MultiLabelBinarizer makes such a matrix "
            "from lists of tags."
        ) from error


def checked_weights(sample_weight: ArrayLike | None) -> FloatVector | None:
    """Return any weights as floats, which must be finite, 0 or more, and not all 0."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    is_valid = np.isfinite(weights) & (weights >= 0)
    if weights.ndim != 1 or not is_valid.all() or not weights.any():
        raise InputError("sample_weight must be one non-negative weight per row, not all zero")
    return weights


def label_names(y: MatrixLike) -> list[str] | None:
    """Return the names of a DataFrame's columns if they are all strings, and otherwise None."""
    names = list(getattr(y, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def with_label_names(values: NDArray | None, names: list[str] | None, X: Features) -> PerLabel:
    """Turn rows by labels into a DataFrame with X's index, if the labels have names."""
    if names is None:
        return values
    import pandas as pd

    index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
    return pd.DataFrame(values, columns=names, index=index)


def is_raw(X: Features) -> bool:
    """Say whether each row is one text or mapping, for a learner that makes its own features."""
    listed = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return listed and isinstance(next(iter(X), None), str | bytes | Mapping)


def row_count(X: Features) -> int:
    """Count the rows of an array, a sparse matrix, a DataFrame or a list."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(values: Any, rows: IntVector) -> Any:
    """Select rows by position from an array, sparse matrix, DataFrame or list. None stays None."""
    if values is None:
        return None
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    if hasattr(values, "tocsr"):
        return values.tocsr()[rows]
    if hasattr(values, "iloc"):
        return values.iloc[rows]
    return values[rows]
