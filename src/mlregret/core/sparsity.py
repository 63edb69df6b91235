"""Conversions of matrices that may be sparse. Light jobs use this, so SciPy is imported late."""

from typing import Any

import numpy as np


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)


def with_32_bit_indices(X: Any) -> Any:
    """libsvm, and many others of scikit-learn's learners, take no other CSR matrix."""
    from scipy import sparse

    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)
