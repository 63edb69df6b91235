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
    by_split = [np.isin(_hashes(split.test.X), _hashes(split.train.X)) for split in splits]
    is_copy = np.concatenate(by_split)
    return int(is_copy.sum()), len(is_copy)


def _hashes(X: Features) -> IntVector:
    """Return a 64-bit hash of each row."""
    if not sparse.issparse(X):
        return pd.util.hash_pandas_object(pd.DataFrame(X), index=False).to_numpy()
    rows = sparse.csr_array(X).sorted_indices()
    rows.eliminate_zeros()
    hashes = []
    for start, end in pairwise(rows.indptr):
        columns = rows.indices[start:end].tobytes()
        values = rows.data[start:end].tobytes()
        hashes.append(hash((columns, values)))
    return np.array(hashes)
