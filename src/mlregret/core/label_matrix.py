"""Checking label matrices, and listing label sets."""

from typing import Any

import numpy as np

from mlregret.core.errors import InputError


def as_matrix(values: Any, name: str) -> np.ndarray:
    """A dense float matrix with one row per instance."""
    try:
        matrix = np.asarray(values.toarray() if hasattr(values, "toarray") else values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular matrix of numbers") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{name} must have shape (instances, labels), not {matrix.shape}")
    return matrix


def as_labels(values: Any, name: str) -> np.ndarray:
    """A dense 0/1 matrix with one row per instance."""
    matrix = as_matrix(values, name)
    other = (matrix != 0) & (matrix != 1)
    if other.any():
        row, label = np.argwhere(other)[0]
        raise InputError(
            f"{name} must hold only 0 and 1, but row {row}, label {label} is {matrix[row, label]:g}"
        )
    return matrix.astype(np.int8)


def all_label_sets(labels: int) -> np.ndarray:
    """All 2^m label sets, in lexicographic order."""
    return (np.arange(2**labels)[:, None] >> np.arange(labels)[::-1] & 1).astype(np.int8)


def distinct_label_sets(Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in lexicographic order, and each row's position among them."""
    # Sorting packed bytes is many times faster than numpy.unique(axis=0).
    packed = np.ascontiguousarray(np.packbits(Y, axis=1))
    keys = packed.view(f"V{packed.shape[1]}" if packed.shape[1] > 1 else np.uint8).ravel()
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    return Y[first], position
