"""Conversions of matrices that may be sparse. Light jobs use this, so SciPy is imported late."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mlregret.core.arrays import Matrix, MatrixLike

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def dense(matrix: MatrixLike) -> np.ndarray:
    """Return the matrix as a NumPy array."""
    return matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)


def with_32_bit_indices(X: Matrix) -> Any:
    """Return a CSR matrix with the 32-bit indices that libsvm and many other learners need."""
    from scipy import sparse

    indices, indptr = sparse.safely_cast_index_arrays(X)
    return sparse.csr_array((X.data, indices, indptr), shape=X.shape)


def canonical_csr(matrix: MatrixLike) -> "csr_array":
    """Return a sparse copy in floats that stores each non-zero entry once."""
    from scipy.sparse import csr_array

    result = csr_array(matrix, dtype=float, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    return result
