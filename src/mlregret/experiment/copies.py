"""Test rows that have a copy among their training rows, which flatters a method that memorises."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.arrays import Features, IntVector
from mlregret.experiment.splits import Split


def count_copies(splits: Iterable[Split]) -> tuple[int, int]:
    """Count the test rows with the same features as a training row, and all the test rows."""
    is_copy = np.concatenate([np.isin(_hashes(s.test.X), _hashes(s.train.X)) for s in splits])
    return int(is_copy.sum()), len(is_copy)


def _hashes(X: Features) -> IntVector:
    """Return a 64-bit hash of each row."""
    if not sparse.issparse(X):
        return pd.util.hash_pandas_object(pd.DataFrame(X), index=False).to_numpy()
    rows = sparse.csr_array(X).sorted_indices()
    rows.eliminate_zeros()
    spans = (slice(*ends) for ends in pairwise(rows.indptr))
    return np.array([hash((rows.indices[s].tobytes(), rows.data[s].tobytes())) for s in spans])
