"""What every member is fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatVector, IntVector, LabelMatrix
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.views import Views

#: Past this many rows the kernel is local, and there are fewer folds.
MANY_ROWS = 6000


class OwnSets(NamedTuple):
    """Training rows' label sets, and how often the rows of other groups have each."""

    sets: IntVector  #: each row's place in `Training.sets`
    counts: IntVector  #: the rows of other groups that have that set


@dataclass(frozen=True)
class Training:
    """The training rows with their labels, weights and groups, and their split into inner folds."""

    rows: Views  #: their features
    Y: LabelMatrix  #: NaN where a label is unknown
    weights: FloatVector  #: positive; copies share the weight of one row, which is 1 on average
    groups: IntVector  #: numbered from 0
    sets: sparse.csr_array  #: the distinct label sets, the commonest first, with gaps guessed
    position: IntVector  #: each row's place in `sets`
    scarce: IntVector  #: labels that are mostly unknown, and so are left out of `sets`
    seed: int  #: of all that the fit draws at random
    label_names: Sequence[str] = ()  #: none, if the labels came without
    #: The held-out outputs of the members that are already fitted.
    so_far: Evidence = field(default_factory=Evidence)

    def take(self, rows: IntVector) -> Self:
        """Return some of the rows. `sets` stays as it is, though some may then have no row."""
        return replace(
            self,
            rows=self.rows.take(rows),
            Y=self.Y[rows],
            weights=self.weights[rows],
            groups=np.unique(self.groups[rows], return_inverse=True)[1],
            position=self.position[rows],
        )

    @property
    def is_large(self) -> bool:
        """Tell whether the rows are too many for work that grows faster than their number."""
        return len(self.Y) > MANY_ROWS

    @property
    def remembers_copies(self) -> bool:
        """Tell whether some rows are copies, as new rows then may be, and all labels are known."""
        has_copies = self.weights.sum() < len(self.Y) - 0.5  # since they share a weight
        return bool(has_copies and not np.isnan(self.Y).any())

    @cached_property
    def counts(self) -> IntVector:
        """Count the rows that have each label set."""
        return np.bincount(self.position, minlength=self.sets.shape[0])

    @cached_property
    def counts_elsewhere(self) -> IntVector:
        """Count, for each row, the rows of other groups that have its label set."""
        group_and_set = self.groups * len(self.counts) + self.position
        _, pair, pair_counts = np.unique(group_and_set, return_inverse=True, return_counts=True)
        in_own_group = pair_counts[pair]
        return self.counts[self.position] - in_own_group

    def own_sets(self, rows: IntVector) -> OwnSets:
        """Return these rows' label sets, counted as if each row's group had not been seen."""
        return OwnSets(sets=self.position[rows], counts=self.counts_elsewhere[rows])

    @cached_property
    def folds(self) -> list[BoolVector]:
        """Mark the rows that each inner fold holds out. An even number keeps two cores busy."""
        return self.folds_of(4 if self.is_large else 6)

    def folds_of(self, count: int) -> list[BoolVector]:
        """Mark the rows that each of `count` folds holds out, or of fewer if groups are few."""
        shuffled_groups = np.random.default_rng(self.seed).permutation(self.groups.max() + 1)
        count = min(count, len(shuffled_groups))
        fold_of_row = shuffled_groups[self.groups] % count
        return [fold_of_row == fold for fold in range(count)]


def commonest_columns(X: sparse.csr_array, limit: int) -> IntVector:
    """Return the indices of the `limit` columns with the most non-zero values, in rising order."""
    filled = np.bincount(X.indices, minlength=X.shape[1])
    return np.sort(np.argsort(-filled, kind="stable")[:limit])


def columns_of(X: sparse.csr_array, columns: IntVector) -> sparse.csr_array:
    """Select columns by rising indices, without a copy if that is all of them."""
    return X if len(columns) == X.shape[1] else as_csr(X[:, columns])


def shares_of(Y: LabelMatrix) -> FloatVector:
    """Return each label's frequency where it is known, kept off 0 and 1."""
    present = np.nansum(Y, axis=0)
    known = (~np.isnan(Y)).sum(axis=0)
    return (present + 0.5) / (known + 1)


def count_past(counts: IntVector, limit: int) -> int:
    """Return the least count that at most `limit` of these falling counts exceed."""
    return int(counts[limit]) if limit < len(counts) else 0
