"""Mulan's folds, which are the paper's."""

from mlregret.data.dataset import Dataset
from mlregret.data.splitters.base import Folds
from mlregret.data.splitters.mulan_folds import cross_validation


class ShuffledSplitter:
    def split(self, data: Dataset, folds: int, seed: int) -> Folds:
        return cross_validation(len(data.Y), folds, seed, data.groups)
