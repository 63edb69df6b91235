"""The held-out distributions that a model keeps, so that cuts can be chosen for any loss."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.core.distributions.estimate import Estimate
from mlregret.learners.joint.model import OutOfFold

#: The first block has up to 2,000 rows, and may take half of this.
_MOST_BYTES = 1_600_000
_LEAST_LISTED = 0.001  # a less probable label set leaves its mass to the rest


class HeldOut(NamedTuple):
    """Some training rows' distributions, made small. The fields' order is a stored format."""

    groups: IntVector
    truth: sparse.csr_array  #: rows by labels
    label_sets: sparse.csr_array
    listed: sparse.csr_array  #: rows by label sets
    rest_marginals: FloatMatrix

    def estimate(self) -> Estimate:
        return Estimate(
            label_sets=self.label_sets.toarray(),
            probabilities=self.listed.data,
            indices=self.listed.indices,
            indptr=self.listed.indptr,
            rest_marginals=self.rest_marginals,
        )


def sample_of(blocks: Iterable[OutOfFold]) -> list[HeldOut]:
    """Keep as many of the wholly labelled rows as there is room for. They come in random order."""
    kept = []
    room = _MOST_BYTES
    for _, groups, estimate in blocks:
        rows = np.flatnonzero(~np.isnan(np.asarray(estimate.truth)).any(axis=1))
        while len(rows):
            block = _compact(groups[rows], estimate.take(rows))
            if (size := _size(block)) <= min(room, _MOST_BYTES // 2):
                kept.append(block)
                room -= size
                break
            rows = rows[: len(rows) * 9 // 10]
        if room < _MOST_BYTES // 10:
            break
    return kept


def _compact(groups: IntVector, estimate: Estimate) -> HeldOut:
    listed = estimate.listed().astype(np.float32)
    listed.data[listed.data < _LEAST_LISTED] = 0
    listed.eliminate_zeros()
    used = np.unique(listed.indices)
    return HeldOut(
        groups.astype(np.int32),
        sparse.csr_array(estimate.truth, dtype=np.int8),
        sparse.csr_array(np.asarray(estimate.label_sets)[used], dtype=np.int8),
        listed[:, used],
        np.asarray(estimate.rest_marginals, np.float16),
    )


def _size(block: HeldOut) -> int:
    """Return the bytes that the block takes in a file, where each array has a header."""
    matrices = block.truth, block.label_sets, block.listed
    arrays = [array for m in matrices for array in (m.data, m.indices, m.indptr)]
    return sum(array.nbytes + 300 for array in (block.groups, block.rest_marginals, *arrays))
