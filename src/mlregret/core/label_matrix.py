"""Checking label matrices, and listing label sets."""

from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix, IntVector, LabelMatrix, MatrixLike
from mlregret.core.errors import InputError
from mlregret.core.sparsity import dense


def as_matrix(values: MatrixLike, name: str) -> FloatMatrix:
    """Return the values as a dense float matrix with one row per instance."""
    try:
        matrix = np.asarray(dense(values), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular matrix of numbers") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{name} must have shape (instances, labels), not {matrix.shape}")
    return matrix


def as_labels(values: MatrixLike, name: str) -> LabelMatrix:
    """Return the values as a dense 0/1 matrix with one row per instance."""
    matrix = as_matrix(values, name)
    other = (matrix != 0) & (matrix != 1)
    if other.any():
        row, label = np.argwhere(other)[0]
        raise InputError(
            f"{name} must hold only 0 and 1, but row {row}, label {label} is {matrix[row, label]:g}"
        )
    return matrix.astype(np.int8)


def aligned(values: Any, reference: MatrixLike, name: str) -> Any:
    """Put a DataFrame's columns, or a Series, in the order of the columns of `reference`.

    Where either has no names, as with an array or pandas' default 0, 1, ..., position decides.
    """
    own = list(getattr(values, "axes", [[]])[-1])
    wanted = list(getattr(reference, "columns", []))
    numbered = list(range(len(own))) in (own, wanted) and set(own) != set(wanted)
    if not own or not wanted or own == wanted or numbered:
        return values
    if len(own) != len(wanted) or set(own) != set(wanted) or len(set(own)) < len(own):
        raise InputError(
            f"{name} names the labels {own}, but they are {wanted}. "
            "Rename them, or pass arrays to match by position."
        )
    return values[wanted]


def all_label_sets(labels: int) -> LabelMatrix:
    """Return all 2^m label sets, in lexicographic order."""
    return (np.arange(2**labels)[:, None] >> np.arange(labels)[::-1] & 1).astype(np.int8)


def distinct_label_sets(Y: LabelMatrix) -> tuple[LabelMatrix, IntVector]:
    """Return the distinct rows in lexicographic order, and each row's position among them."""
    # Sorting packed bytes is many times faster than numpy.unique(axis=0).
    packed = np.ascontiguousarray(np.packbits(Y, axis=1))
    keys = packed.view(f"V{packed.shape[1]}" if packed.shape[1] > 1 else np.uint8).ravel()
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    return Y[first], position
