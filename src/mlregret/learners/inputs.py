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
        labels = as_labels(np.where(np.isnan(matrix), 0, matrix), "Y")
        return matrix.astype(np.float32) if np.isnan(matrix).any() else labels
    except InputError as error:
        raise InputError(
            f"{error}. Only binary classification is supported, with one column per label and no "
            "continuous target. sklearn.preprocessing.MultiLabelBinarizer makes such a matrix "
            "from lists of tags."
        ) from error


def checked_weights(sample_weight: ArrayLike | None) -> FloatVector | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("sample_weight must be one non-negative weight per row, not all zero")
    return weights


def label_names(y: MatrixLike) -> list[str] | None:
    names = list(getattr(y, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def with_label_names(values: NDArray | None, names: list[str] | None, X: Features) -> PerLabel:
    if names is None:
        return values
    import pandas as pd

    return pd.DataFrame(
        values, columns=names, index=X.index if isinstance(X, pd.DataFrame | pd.Series) else None
    )


def is_raw(X: Features) -> bool:
    """Say whether each row is one text or mapping, for a learner that makes its own features."""
    listed = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return listed and isinstance(next(iter(X), None), str | bytes | Mapping)


def row_count(X: Features) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(values: Any, rows: IntVector) -> Any:
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    if hasattr(values, "tocsr"):
        return values.tocsr()[rows]
    return None if values is None else getattr(values, "iloc", values)[rows]
