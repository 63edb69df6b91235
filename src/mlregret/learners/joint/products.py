"""Matrix products in which a row's result does not depend on the other rows, unlike BLAS's."""

from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.core.arrays import FloatMatrix, FloatVector, IntMatrix, IntVector, Matrix, MatrixLike

#: Multiplications in one compiled call. Ctrl-C waits for such a call to return.
WORK_PER_CALL = 5 * 10**8


def as_csr(X: MatrixLike) -> sparse.csr_array:
    """Convert to single-precision CSR with 32-bit indices, the form that compiled loops take."""
    X = sparse.csr_array(X, dtype=np.float32)
    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)


def product(X: sparse.csr_array, right: Matrix) -> FloatMatrix:
    """Multiply X, from `as_csr`, by a dense or CSR matrix. The result is dense."""
    out = np.zeros((X.shape[0], right.shape[1]), np.float32)
    multiply: Any
    if sparse.issparse(right):
        right = as_csr(right)
        multiply = _times_sparse
        parts = [right.data, right.indices, right.indptr]
    else:
        kind = np.int8 if right.dtype == np.int8 else np.float32
        multiply = _times_dense
        parts = [np.require(right, kind, ["C", "W"])]
    step = max(1, len(out) * WORK_PER_CALL // max(1, X.nnz * out.shape[1]))
    for start in range(0, len(out), step):
        rows = out[start : start + step]
        multiply(X.data, X.indices, X.indptr[start:], *parts, rows)
    return out


def dense_product(X: FloatMatrix, right: FloatMatrix) -> FloatMatrix:
    """Multiply two dense matrices."""
    out = np.zeros((len(X), right.shape[1]), np.float32)
    X, right = (np.require(part, np.float32, ["C", "W"]) for part in (X, right))
    _dense_times_dense(X, right, out)
    return out


def quantised(weights: FloatMatrix) -> tuple[IntMatrix, FloatVector]:
    """Round a matrix to a byte a value, for a small model file. Also return each row's step."""
    steps = np.maximum(abs(weights).max(axis=1), 1e-30) / np.float32(127)
    return np.rint(weights / steps[:, None]).astype(np.int8), steps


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
    whole = stop - (stop - start) % 4
    for k in range(start, whole, 4):
        a = data[k]
        b = data[k + 1]
        c = data[k + 2]
        d = data[k + 3]
        p = np.uint32(indices[k])
        q = np.uint32(indices[k + 1])
        r = np.uint32(indices[k + 2])
        s = np.uint32(indices[k + 3])
        for j in range(len(out)):
            out[j] += a * right[p, j] + b * right[q, j] + c * right[r, j] + d * right[s, j]
    for k in range(whole, stop):
        a = data[k]
        p = np.uint32(indices[k])
        for j in range(len(out)):
            out[j] += a * right[p, j]


@njit(cache=True, nogil=True, fastmath=True)
def _times_dense(
    data: FloatVector, indices: IntVector, indptr: IntVector, right: FloatMatrix, out: FloatMatrix
) -> None:
    for row in range(len(out)):
        add_row(data, indices, indptr[row], indptr[row + 1], right, out[row])


@njit(cache=True, nogil=True, fastmath=True)
def _dense_times_dense(X: FloatMatrix, right: FloatMatrix, out: FloatMatrix) -> None:
    columns = np.arange(len(right))
    for start in range(0, len(right), 48):  # so many rows of `right` stay in the cache
        for row in range(len(X)):
            add_row(X[row], columns, start, min(start + 48, len(right)), right, out[row])


@njit(cache=True, nogil=True)
def _times_sparse(
    data: FloatVector,
    indices: IntVector,
    indptr: IntVector,
    values: FloatVector,
    columns: IntVector,
    starts: IntVector,
    out: FloatMatrix,
) -> None:
    for row in range(len(out)):
        for k in range(indptr[row], indptr[row + 1]):
            value = data[k]
            inner = indices[k]
            for at in range(np.uint32(starts[inner]), np.uint32(starts[inner + 1])):
                out[row, np.uint32(columns[at])] += value * values[at]
