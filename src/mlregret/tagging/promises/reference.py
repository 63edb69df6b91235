"""Reference rows: labelled rows that a model did not learn from, with its distributions for them.

A model file keeps them, so that a cut can be chosen later, for any promise and any loss.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.core.distributions.estimate import Estimate
from mlregret.learners.base import MultiLabelClassifier
from mlregret.learners.saving.stored import stored
from mlregret.tagging.promises.shift import Profile

#: The first block has up to 2,000 rows, and may take half of this.
_MOST_BYTES = 1_600_000
_BYTES_PER_ARRAY = 300  # its headers in the file
_LEAST_LISTED = 0.001  # a less probable label set leaves its mass to the rest


@stored("reference_block", "groups", "truth", "label_sets", "listed", "rest_marginals")
class PackedRows(NamedTuple):
    """Some rows' `Estimate`, packed small for the file. It does no arithmetic of its own."""

    groups: IntVector  #: equal for rows that belong together, and so are not independent
    truth: sparse.csr_array  #: rows by labels
    label_sets: sparse.csr_array  #: label sets by labels
    listed: sparse.csr_array  #: rows by label sets
    rest_marginals: FloatMatrix  #: rows by labels

    @classmethod
    def of(cls, groups: IntVector, estimate: Estimate) -> Self:
        """Pack an estimate of the joint model, whose `truth` has no unknown label."""
        listed = estimate.listed().astype(np.float32)
        listed.data[listed.data < _LEAST_LISTED] = 0
        listed.eliminate_zeros()
        used = np.unique(listed.indices)
        return cls(
            groups=groups.astype(np.int32),
            truth=sparse.csr_array(estimate.truth, dtype=np.int8),
            label_sets=sparse.csr_array(np.asarray(estimate.label_sets)[used], dtype=np.int8),
            listed=listed[:, used],
            rest_marginals=np.asarray(estimate.rest_marginals, np.float16),
        )

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        rows, labels = self.truth.shape
        sets = self.listed.shape[1]
        check_shape(self.groups, rows)
        check_shape(self.listed, rows, sets)
        check_shape(self.label_sets, sets, labels)
        check_shape(self.rest_marginals, rows, labels)

    def unpacked(self) -> Estimate:
        """Return the estimate, with its `truth`."""
        return Estimate(
            label_sets=self.label_sets.toarray(),
            probabilities=self.listed.data,
            indices=self.listed.indices,
            indptr=self.listed.indptr,
            rest_marginals=self.rest_marginals,
            truth=self.truth.toarray(),
        )

    def bytes_in_file(self) -> int:
        """Return the room that these rows take in a model file."""
        arrays = [self.groups, self.rest_marginals]
        for matrix in (self.truth, self.label_sets, self.listed):
            arrays += [matrix.data, matrix.indices, matrix.indptr]
        return sum(array.nbytes + _BYTES_PER_ARRAY for array in arrays)


@stored(
    "reference", "blocks", "source", "profile", "trained_hashes", "checked_hashes", "recurrence"
)
class Reference(NamedTuple):
    """The rows that a model's promises, expected scores and test for shift rest on."""

    blocks: list[PackedRows]
    #: Where they came from: the inner "folds", the "latest" training rows, or a "checked" file.
    #: Those of "format 3" came from the folds, and keep that format's way with groups.
    source: str = "format 3"
    profile: Profile | None = None
    #: Hashes by which a check knows the training rows, and the rows of a checked file.
    trained_hashes: IntVector = np.zeros(0, np.uint32)
    checked_hashes: IntVector = np.zeros(0, np.uint32)
    recurrence: float = 0  #: the share of training rows that have a copy among the others

    @property
    def basis(self) -> str:
        """Return what a promise takes for granted, as the end of a sentence."""
        return {
            "latest": "new rows are like the latest training rows",
            "checked": "new rows are like those that the model was last refreshed on",
        }.get(self.source, "new rows are drawn like the training rows, which later rows seldom are")

    @property
    def rows(self) -> int:
        """Return the number of rows."""
        return sum(len(block.groups) for block in self.blocks)

    def estimates(self, model: MultiLabelClassifier) -> Iterator[tuple[IntVector, Estimate]]:
        """Yield each block's groups, and its estimate under the model's thresholds and rules."""
        for block in self.blocks:
            estimate = replace(block.unpacked(), held_out=model.held_out_, rules=model.rules_)
            yield block.groups, estimate


def packed_sample(blocks: Iterable[tuple[IntVector, Estimate]]) -> list[PackedRows]:
    """Pack as many wholly labelled rows as there is room for.

    Each block has its rows' groups and their estimate. The rows must come in random order.
    """
    kept = []
    room = _MOST_BYTES
    for groups, estimate in blocks:
        rows = np.flatnonzero(~np.isnan(np.asarray(estimate.truth)).any(axis=1))
        while len(rows):
            packed = PackedRows.of(groups[rows], estimate.take(rows))
            if packed.bytes_in_file() <= min(room, _MOST_BYTES // 2):
                kept.append(packed)
                room -= packed.bytes_in_file()
                break
            rows = rows[: len(rows) * 9 // 10]
        if room < _MOST_BYTES // 10:
            break
    return kept
