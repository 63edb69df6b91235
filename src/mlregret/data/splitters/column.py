"""The folds that the file itself names."""

import numpy as np

from mlregret.core.errors import InputError
from mlregret.data.dataset import Dataset
from mlregret.data.splitters.base import Folds, by_number


class ColumnSplitter:
    """Makes a fold of each value in the data set's fold column."""

    def split(self, data: Dataset, folds: int, seed: int) -> Folds:
        """Split by the fold column, whatever `folds`, `seed` and the groups are."""
        if data.folds is None:
            raise InputError("folds from a column need its name: `fold_column=`")
        if len(np.unique(data.folds)) < 2:
            raise InputError("the fold column has one value, which leaves no rows to train on")
        return by_number(data.folds)
