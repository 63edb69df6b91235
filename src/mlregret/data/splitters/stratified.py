"""Iterative stratification (Sechidis, Tsoumakas, Vlahavas, ECML PKDD 2011)."""

import numpy as np

from mlregret.core.errors import InputError
from mlregret.data.dataset import Dataset
from mlregret.data.splitters.base import Folds, by_number


class StratifiedSplitter:
    """Gives each label about the same share of rows in every fold."""

    def split(self, data: Dataset, folds: int, seed: int) -> Folds:
        """Spread each label evenly. A group counts as one row with all of its rows' labels."""
        # scikit-multilearn's does not start from the rarest label, and takes quadratic time.
        from iterstrat.ml_stratifiers import IterativeStratification

        groups = np.arange(len(data.Y)) if data.groups is None else data.groups
        distinct, group_of_row = np.unique(groups, return_inverse=True)
        random = np.random.RandomState(seed % 2**32)
        group_of_row = random.permutation(len(distinct))[group_of_row]
        labels = np.zeros((len(distinct), data.Y.shape[1]), dtype=bool)
        rows, columns = np.nonzero(data.Y == 1)
        labels[group_of_row[rows], columns] = True
        shares = np.full(folds, 1 / folds)
        fold_of_group = IterativeStratification(labels, shares, random)
        parts = by_number(fold_of_group[group_of_row])
        if len(parts) < folds:
            what = "rows" if data.groups is None else "groups"
            raise InputError(f"{len(distinct)} {what} are too few for {folds} stratified folds")
        return parts
