"""What a splitter is."""

from typing import Protocol

import numpy as np

from mlregret.data.dataset import Dataset

Folds = list[tuple[np.ndarray, np.ndarray]]


class Splitter(Protocol):
    def split(self, data: Dataset, folds: int, seed: int) -> Folds:
        """The training rows and the test rows of each fold."""


def by_number(fold_of_row: np.ndarray) -> Folds:
    """One fold per distinct number, with rows in the file's order."""
    tests = (fold_of_row == fold for fold in np.unique(fold_of_row))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
