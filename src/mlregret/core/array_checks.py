"""Checks of arrays that come from a file. Each raises ValueError.

Compiled loops, ours and SciPy's, follow an index without testing it. So a wrong index or length
must be refused when it is read, before it can crash the interpreter.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mlregret.core.arrays import IntVector, Matrix


def require(condition: ArrayLike, fault: str) -> None:
    """Check that the condition holds, in every element if it is an array."""
    if not np.all(condition):
        raise ValueError(fault)


def check_shape(array: Matrix | None, *shape: int) -> None:
    """Check the shape of a dense or sparse array. None stands for a part that is left out."""
    if array is not None and array.shape != shape:
        raise ValueError(f"an array has the shape {array.shape}, not {shape}")


def check_indices(indices: ArrayLike, size: int) -> None:
    """Check that these are whole numbers from 0 up to, but not including, `size`."""
    indices = np.asarray(indices)
    if indices.size:
        require(indices.dtype.kind in "iu", "indices are not whole numbers")
        require(indices.min() >= 0 and indices.max() < size, "an index is out of range")


def check_starts(starts: IntVector, runs: int, length: int) -> None:
    """Check where each of so many runs begins in an array of this length, and the last ends."""
    check_shape(starts, runs + 1)
    check_indices(starts, length + 1)
    require(starts[0] == 0 and starts[-1] == length, "the runs do not cover their array")
    require(starts[:-1] <= starts[1:], "the runs are out of order")


def check_csr(
    data: np.ndarray, indices: IntVector, indptr: IntVector, shape: Sequence[int]
) -> None:
    """Check the parts of a CSR matrix. SciPy's `check_format` passes any that seems empty."""
    rows, columns = shape
    check_shape(data, len(indices))
    check_shape(indices, len(data))
    check_indices(indices, columns)
    check_starts(indptr, rows, len(indices))
