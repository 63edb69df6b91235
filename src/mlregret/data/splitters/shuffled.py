"""Mulan's folds, which are the paper's."""

from mlregret.data.dataset import Dataset
from mlregret.data.splitters.base import Folds
from mlregret.data.splitters.mulan_folds import cross_validation


class ShuffledSplitter:
    """Shuffles the rows as Mulan does, and cuts them into runs of equal length."""

    def split(self, data: Dataset, folds: int, seed: int) -> Folds:
        """Return each fold's training and test rows. A group stays in one fold."""
        return cross_validation(len(data.Y), folds, seed, data.groups)
