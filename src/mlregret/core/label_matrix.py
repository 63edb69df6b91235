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
    own = list(values.axes[-1]) if hasattr(values, "axes") else []
    wanted = list(getattr(reference, "columns", []))
    if not own or not wanted or own == wanted:
        return values
    default_names = list(range(len(own)))
    have_same_names = set(own) == set(wanted)
    if default_names in (own, wanted) and not have_same_names:
        return values
    has_repeats = len(set(own)) < len(own)
    if len(own) != len(wanted) or not have_same_names or has_repeats:
        raise InputError(
            f"{name} names the labels {own}, but they are {wanted}. "
            "Rename them, or pass arrays to match by position."
        )
    return values[wanted]


def all_label_sets(labels: int) -> LabelMatrix:
    """Return all 2^m label sets, in lexicographic order."""
    numbers = np.arange(2**labels)[:, None]
    bit_of_label = np.arange(labels)[::-1]
    return ((numbers >> bit_of_label) & 1).astype(np.int8)


def distinct_label_sets(Y: LabelMatrix) -> tuple[LabelMatrix, IntVector]:
    """Return the distinct rows in lexicographic order, and each row's position among them."""
    # Sorting packed bytes is many times faster than numpy.unique(axis=0).
    packed = np.ascontiguousarray(np.packbits(Y, axis=1))
    row_bytes = packed.shape[1]
    keys = packed.view(f"V{row_bytes}" if row_bytes > 1 else np.uint8).ravel()
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    return Y[first], position
