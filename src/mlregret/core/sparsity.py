"""Conversions of matrices that may be sparse. Light jobs use this, so SciPy is imported late."""

from typing import Any

import numpy as np

from mlregret.core.arrays import Matrix, MatrixLike


def dense(matrix: MatrixLike) -> np.ndarray:
    """Return the matrix as a NumPy array."""
    return matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)


def with_32_bit_indices(X: Matrix) -> Any:
    """Return a CSR matrix with the 32-bit indices that libsvm and many other learners need."""
    from scipy import sparse

    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)
