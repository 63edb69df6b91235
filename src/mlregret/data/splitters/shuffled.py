"""Mulan's folds, which are the paper's."""

from mlregret.data.dataset import Dataset
from mlregret.data.folds import cross_validation
from mlregret.data.splitters.base import Folds


class ShuffledSplitter:
    def split(self, data: Dataset, folds: int, seed: int) -> Folds:
        return cross_validation(len(data.Y), folds, seed, data.groups)
