"""Test rows that have a copy among their training rows, which flatters a method that memorises."""

from collections.abc import Iterable

import numpy as np

from mlregret.data.row_hashes import row_hashes
from mlregret.experiment.splits import Split


def count_copies(splits: Iterable[Split]) -> tuple[int, int]:
    """Count the test rows with the same features as a training row, and all the test rows."""
    by_split = [np.isin(row_hashes(split.test.X), row_hashes(split.train.X)) for split in splits]
    is_copy = np.concatenate(by_split)
    return int(is_copy.sum()), len(is_copy)
