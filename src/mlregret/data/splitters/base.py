"""What a splitter is."""

from typing import Protocol

import numpy as np

from mlregret.core.arrays import IntVector
from mlregret.data.dataset import Dataset

#: Each fold's training rows and test rows.
Folds = list[tuple[IntVector, IntVector]]


class Splitter(Protocol):
    """A way to cut a data set into folds for cross-validation."""

    def split(self, data: Dataset, folds: int, seed: int) -> Folds:
        """Return the training rows and the test rows of each fold."""


def by_number(fold_of_row: IntVector) -> Folds:
    """Make one fold per distinct number, with rows in the file's order."""
    tests = (fold_of_row == fold for fold in np.unique(fold_of_row))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
