"""Test rows with a copy among their training rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlregret.data.dataset import Dataset
from mlregret.experiment.copies import count_copies
from mlregret.experiment.splits import dataset_splits


def with_text(X):
    return pd.DataFrame(X[:, 1:]).assign(body=pd.array(X[:, 0].astype(str), dtype="string"))


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, with_text])
def test_the_count_is_that_of_comparing_all_pairs(container):
    X = np.random.default_rng(0).choice([0, 1, np.nan], (60, 4))
    splits = list(dataset_splits(Dataset(container(X), np.zeros((60, 1)), [], []), 3, seed=1))
    expected = sum(
        any(np.array_equal(row, other, equal_nan=True) for other in np.delete(X, s.test_rows, 0))
        for s in splits
        for row in X[s.test_rows]
    )
    assert 0 < expected < 60 and count_copies(splits) == (expected, 60)
