"""Matrix products in which a row's result does not depend on the other rows, unlike BLAS's."""

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import (
    FloatArray,
    FloatMatrix,
    FloatVector,
    IntMatrix,
    IntVector,
    Matrix,
    MatrixLike,
)

#: Multiplications in one compiled call. Ctrl-C waits for such a call to return.
WORK_PER_CALL = 5 * 10**8


def as_csr(X: MatrixLike) -> sparse.csr_array:
    """Convert to single-precision CSR with 32-bit indices, the form that compiled loops take."""
    X = sparse.csr_array(X, dtype=np.float32)
    indices, indptr = sparse.safely_cast_index_arrays(X)
    return sparse.csr_array((X.data, indices, indptr), shape=X.shape)


def product(X: sparse.csr_array, right: Matrix) -> FloatMatrix:
    """Multiply X, from `as_csr`, by a dense or CSR matrix. The result is dense."""
    check_shape(right, X.shape[1], right.shape[1])
    out = np.zeros((X.shape[0], right.shape[1]), np.float32)
    if sparse.issparse(right):
        right = as_csr(right)
    else:
        right = _for_compiled_code(right, np.int8 if right.dtype == np.int8 else np.float32)
    work = max(1, X.nnz * out.shape[1])
    rows_per_call = max(1, len(out) * WORK_PER_CALL // work)
    for start in range(0, len(out), rows_per_call):
        indptr = X.indptr[start:]
        block = out[start : start + rows_per_call]
        if isinstance(right, np.ndarray):
            _times_dense(X.data, X.indices, indptr, right, out=block)
        else:
            _times_sparse(
                X.data,
                X.indices,
                indptr,
                right_data=right.data,
                right_indices=right.indices,
                right_indptr=right.indptr,
                out=block,
            )
    return out


def dense_product(X: FloatMatrix, right: FloatMatrix) -> FloatMatrix:
    """Multiply two dense matrices, in single precision."""
    check_shape(right, X.shape[1], right.shape[1])
    out = np.zeros((len(X), right.shape[1]), np.float32)
    X = _for_compiled_code(X, np.float32)
    right = _for_compiled_code(right, np.float32)
    _dense_times_dense(X, right, out)
    return out


def _for_compiled_code(matrix: Matrix, dtype: type) -> FloatMatrix:
    """Make a dense matrix contiguous and writeable. Any other kind would be compiled for anew."""
    return np.require(matrix, dtype, ["C_CONTIGUOUS", "WRITEABLE"])


def quantised(weights: FloatMatrix, most: int = 127) -> tuple[IntMatrix, FloatVector]:
    """Round a matrix to whole steps, up to `most`, for a small file. Return each row's step too."""
    steps = np.maximum(abs(weights).max(axis=1), 1e-30) / np.float32(most)
    return np.rint(weights / steps[:, None]).astype(np.int8), steps


def in_half_precision(values: FloatArray) -> FloatArray:
    """Round to three digits or so, which a model file holds in two bytes. The type stays single."""
    return values.astype(np.float16).astype(np.float32)


def quantised_product(X: sparse.csr_array, codes: Matrix, steps: FloatVector | None) -> FloatMatrix:
    """Multiply X by a matrix from `quantised`, or by a plain one if there are no steps."""
    if steps is not None:
        X = sparse.csr_array((X.data * steps[X.indices], X.indices, X.indptr), shape=X.shape)
    return product(X, codes)


def squares_of(X: sparse.csr_array) -> sparse.csr_array:
    """Square each entry. This shares X's indices, where `X.power(2)` would sort and copy them."""
    return sparse.csr_array((X.data**2, X.indices, X.indptr), shape=X.shape)


def squared_lengths(X: sparse.csr_array) -> FloatVector:
    """Return each row's squared length."""
    return squares_of(X) @ np.ones(X.shape[1], np.float32)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def add_row(
    data: FloatVector,
    indices: IntVector,
    start: int,
    stop: int,
    right: FloatMatrix,
    out: FloatVector,
) -> None:
    """Add one sparse row times `right` to `out`, four values at a time to spare memory traffic."""
    end_of_fours = stop - (stop - start) % 4
    for at in range(start, end_of_fours, 4):
        x0 = data[at]
        x1 = data[at + 1]
        x2 = data[at + 2]
        x3 = data[at + 3]
        # Unsigned positions spare numba's test for negative indices.
        i0 = np.uint32(indices[at])
        i1 = np.uint32(indices[at + 1])
        i2 = np.uint32(indices[at + 2])
        i3 = np.uint32(indices[at + 3])
        for j in range(len(out)):
            out[j] += x0 * right[i0, j] + x1 * right[i1, j] + x2 * right[i2, j] + x3 * right[i3, j]
    for at in range(end_of_fours, stop):
        x0 = data[at]
        i0 = np.uint32(indices[at])
        for j in range(len(out)):
            out[j] += x0 * right[i0, j]


@njit(cache=True, nogil=True, fastmath=True)
def _times_dense(
    data: FloatVector, indices: IntVector, indptr: IntVector, right: FloatMatrix, out: FloatMatrix
) -> None:
    """Add a CSR matrix times a dense one to `out`, for as many rows as `out` has."""
    for row in range(len(out)):
        add_row(data, indices, indptr[row], indptr[row + 1], right, out[row])


@njit(cache=True, nogil=True, fastmath=True)
def _dense_times_dense(X: FloatMatrix, right: FloatMatrix, out: FloatMatrix) -> None:
    """Add X times `right` to `out`."""
    columns = np.arange(len(right))
    cached_rows = 48  # so many rows of `right` stay in the cache
    for start in range(0, len(right), cached_rows):
        stop = min(start + cached_rows, len(right))
        for row in range(len(X)):
            add_row(X[row], columns, start, stop, right, out[row])


@njit(cache=True, nogil=True)
def _times_sparse(
    data: FloatVector,
    indices: IntVector,
    indptr: IntVector,
    right_data: FloatVector,
    right_indices: IntVector,
    right_indptr: IntVector,
    out: FloatMatrix,
) -> None:
    """Add the product of two CSR matrices to `out`, for as many rows as `out` has."""
    for row in range(len(out)):
        for at in range(indptr[row], indptr[row + 1]):
            value = data[at]
            right_row = indices[at]
            start = np.uint32(right_indptr[right_row])
            stop = np.uint32(right_indptr[right_row + 1])
            for right_at in range(start, stop):
                out[row, np.uint32(right_indices[right_at])] += value * right_data[right_at]
