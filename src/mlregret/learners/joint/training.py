"""What every member is fitted on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mlregret.learners.joint.products import rows_of

#: Past this many rows there is no kernel, and there are fewer folds.
MANY_ROWS = 6000


@dataclass(frozen=True)
class Training:
    X: sparse.csr_array
    Y: np.ndarray
    weights: np.ndarray  #: positive, with mean 1
    groups: np.ndarray  #: numbered from 0
    sets: sparse.csr_array  #: the distinct label sets, the commonest first
    position: np.ndarray  #: each row's place in `sets`
    table_width: int  #: how many of the first columns are not text
    seed: int

    @property
    def is_large(self) -> bool:
        return len(self.Y) > MANY_ROWS

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.position)

    @cached_property
    def counts_elsewhere(self) -> np.ndarray:
        """For each row, how often other groups have its label set."""
        pairs = self.groups * len(self.counts) + self.position
        _, pair, within = np.unique(pairs, return_inverse=True, return_counts=True)
        return self.counts[self.position] - within[pair]

    @cached_property
    def folds(self) -> list[np.ndarray]:
        """For each, whether a row is held out. An even number keeps two cores busy."""
        order = np.random.default_rng(self.seed).permutation(self.groups.max() + 1)
        count = min(4 if self.is_large else 6, len(order))
        return [order[self.groups] % count == fold for fold in range(count)]

    def with_commonest_columns(self, limit: int) -> tuple[Self, np.ndarray]:
        """Those that most rows have a value in, and their numbers."""
        rows = np.bincount(self.X.indices, minlength=self.X.shape[1])
        columns = np.sort(np.argsort(-rows, kind="stable")[:limit])
        return replace(self, X=columns_of(self.X, columns)), columns


def columns_of(X: sparse.csr_array, columns: np.ndarray) -> sparse.csr_array:
    """`columns` rise, so all of them need no copy."""
    return X if len(columns) == X.shape[1] else rows_of(X[:, columns])


def shares_of(Y: np.ndarray) -> np.ndarray:
    """Each label's frequency, kept off 0 and 1."""
    return (Y.sum(axis=0) + 0.5) / (len(Y) + 1)


def count_past(counts: np.ndarray, limit: int) -> int:
    """At most `limit` of these falling counts are above the result."""
    return int(counts[limit]) if limit < len(counts) else 0
