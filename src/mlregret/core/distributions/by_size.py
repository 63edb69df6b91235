"""Marginals in which each label set counts by its size, as F1 and normalised rank loss need."""

from collections.abc import Iterator

import numpy as np

from mlregret.core.arrays import FloatArray, FloatMatrix, IntVector
from mlregret.core.distributions import independent
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.sparsity import dense

#: How many values of k are worked out at once. Callers often stop after the first few.
_CHUNK = 16


def marginals_over_size(distribution: Distribution) -> Iterator[FloatMatrix]:
    """Yield, for k = 1, ..., m, each row's mean of y_i / (|y| + k) for each label i."""
    labels = distribution.labels
    all_k = np.arange(1, labels + 1)[:, None]
    if distribution.is_dense:
        for k in all_k:
            weighted_sets = distribution.label_sets / (distribution.sizes + k)[:, None]
            yield distribution.listed @ weighted_sets
        return
    # Summing the sets of each size first takes one sparse product, and not one for each k.
    sizes, by_size = _listed_by_size(distribution)
    chunks = np.split(all_k, range(_CHUNK, labels, _CHUNK))
    of_rest = independent.marginals_over_size(distribution.rest_marginals, chunks)
    for k in chunks:
        means = (1 / (sizes + k)) @ by_size  # rows by k by labels
        if distribution.has_rest:
            means += distribution.rest[:, None, None] * next(of_rest)
        yield from means.transpose(1, 0, 2)


def marginals_per_pair(distribution: Distribution) -> FloatMatrix:
    """Return the mean of y_i / (|y| (m - |y|)) for each label i, up to a constant per row."""
    sizes = distribution.sizes
    pairs = np.maximum(sizes * (distribution.labels - sizes), 1)
    means = dense((distribution.listed / pairs) @ distribution.members)
    if distribution.has_rest:
        of_rest = independent.marginals_per_pair(distribution.rest_marginals)
        means += distribution.rest[:, None] * of_rest
    return means


def _listed_by_size(distribution: Distribution) -> tuple[IntVector, FloatArray]:
    """Return the listed sets' sizes, and what each size adds to the marginals.

    The second is rows by sizes by labels.
    """
    from scipy.sparse import csr_array

    entries = distribution.entries()
    sizes, size_of_entry = np.unique(distribution.sizes[entries.col], return_inverse=True)
    row_and_size = entries.row * len(sizes) + size_of_entry
    shape = (distribution.rows * len(sizes), len(distribution.label_sets))
    split_rows = csr_array((entries.data, (row_and_size, entries.col)), shape=shape)
    by_size = dense(split_rows @ distribution.members)
    return sizes, by_size.reshape(distribution.rows, len(sizes), distribution.labels)
