"""Matrix products in which a row's result does not depend on the other rows, as BLAS's does."""

from typing import Any

import numpy as np
from numba import njit
from scipy import sparse


def rows_of(X: Any) -> sparse.csr_array:
    """Single precision CSR with 32-bit indices: the one form that the compiled loops take."""
    X = sparse.csr_array(X, dtype=np.float32)
    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)


def product(X: sparse.csr_array, right: Any) -> np.ndarray:
    """X, from `rows_of`, times a dense or CSR matrix, as a dense one."""
    out = np.zeros((X.shape[0], right.shape[1]), np.float32)
    if sparse.issparse(right):
        right = rows_of(right)
        _times_sparse(X.data, X.indices, X.indptr, right.data, right.indices, right.indptr, out)
    else:
        _times_dense(X.data, X.indices, X.indptr, np.require(right, np.float32, "CW"), out)
    return out


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def add_row(data: Any, indices: Any, start: int, stop: int, right: Any, out: Any) -> None:
    """out += one sparse row times `right`. Four values at a time spare loads and stores of out."""
    whole = stop - (stop - start) % 4
    for k in range(start, whole, 4):
        a, b, c, d = data[k], data[k + 1], data[k + 2], data[k + 3]
        p, q = np.uint32(indices[k]), np.uint32(indices[k + 1])
        r, s = np.uint32(indices[k + 2]), np.uint32(indices[k + 3])
        for j in range(len(out)):
            out[j] += a * right[p, j] + b * right[q, j] + c * right[r, j] + d * right[s, j]
    for k in range(whole, stop):
        a, p = data[k], np.uint32(indices[k])
        for j in range(len(out)):
            out[j] += a * right[p, j]


@njit(cache=True, nogil=True, fastmath=True)
def _times_dense(data: Any, indices: Any, indptr: Any, right: Any, out: Any) -> None:
    for row in range(len(out)):
        add_row(data, indices, indptr[row], indptr[row + 1], right, out[row])


@njit(cache=True, nogil=True)
def _times_sparse(
    data: Any, indices: Any, indptr: Any, values: Any, columns: Any, starts: Any, out: Any
) -> None:
    for row in range(len(out)):
        for k in range(indptr[row], indptr[row + 1]):
            value, inner = data[k], indices[k]
            for at in range(np.uint32(starts[inner]), np.uint32(starts[inner + 1])):
                out[row, np.uint32(columns[at])] += value * values[at]
