"""1 - intersection / union per instance. Two empty sets agree, so their loss is 0."""

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, IntMatrix, LabelMatrix
from mlregret.core.distributions import independent
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.measures.base import Loss
from mlregret.core.measures.f1_maximiser import maximise_f1
from mlregret.core.ties import first_best

MAX_EXACT_LABELS = 8


class Jaccard(Loss):
    """1 minus the share of a row's true or predicted labels that are both."""

    def best(self, distribution: Distribution) -> LabelMatrix:
        """Try every label set if the labels are few, and otherwise the likeliest labels."""
        if distribution.labels <= MAX_EXACT_LABELS:
            return super().best(distribution)
        return np.vstack([_best_prefix(block) for block in distribution.blocks()])

    def _unlisted_risk(self, distribution: Distribution, predictions: LabelMatrix) -> FloatVector:
        sizes = self._checked(predictions, "prediction", binary=True).sum(axis=1).astype(int)
        predicted_first = (predictions == 0).argsort(axis=1)
        values = _of_prefixes(distribution, predicted_first, longest=sizes.max())
        return 1 - values[np.arange(len(sizes)), sizes]


def _best_prefix(distribution: Distribution) -> LabelMatrix:
    """Return the prefix, of either of two orders of the labels, of highest expected index.

    Both orders go by the marginals. One puts the F1 maximiser's labels first, the other the mode's.
    """
    marginals = distribution.marginals().round(12)
    rows, labels = marginals.shape
    for_f1 = maximise_f1(distribution)
    mode = distribution.mode()
    orders = np.array([np.lexsort((-marginals, -first)) for first in (for_f1, mode)])

    # Each row has its own limit, so that its answer does not depend on the other rows.
    larger_size = np.maximum(for_f1.sum(axis=1), mode.sum(axis=1))
    limits = np.minimum(2 * larger_size + 2, labels)
    longest = limits.max(initial=0)
    is_tried = np.arange(longest + 1) <= limits[:, None]
    values = np.hstack([_of_prefixes(distribution, order, longest) * is_tried for order in orders])

    which_order, size = np.divmod(first_best(values), longest + 1)
    place_of_label = orders[which_order, np.arange(rows)].argsort(axis=1)
    return (place_of_label < size[:, None]).astype(int)


def _of_prefixes(distribution: Distribution, order: IntMatrix, longest: int) -> FloatMatrix:
    """Return the expected index of each row's first 0, 1, ..., `longest` labels in `order`."""
    values = _from_listed(distribution, order, longest)
    if distribution.has_rest:
        values += _from_rest(distribution, order, longest)
    return np.column_stack([distribution.probability_of_no_label(), values])


def _from_listed(distribution: Distribution, order: IntMatrix, longest: int) -> FloatMatrix:
    """Return what the listed sets add to the expected index of the first 1, 2, ... labels."""
    from scipy.sparse import coo_array

    lengths = np.arange(1, longest + 1)
    entries = distribution.entries()
    is_true = distribution.label_sets[entries.col[:, None], order[entries.row, :longest]]
    hits = is_true.cumsum(axis=1, dtype=np.int32)
    unions = distribution.sizes[entries.col, None] + lengths - hits
    cells = (entries.row, np.arange(entries.nnz))
    rows_by_entries = coo_array((entries.data, cells), shape=(len(order), entries.nnz))
    return rows_by_entries @ (hits / unions)


def _from_rest(distribution: Distribution, order: IntMatrix, longest: int) -> FloatMatrix:
    """Return what the rest adds to the expected index of the first 1, 2, ... labels.

    The union is the prefix plus the true labels outside it, which are independent of the hits.
    """
    lengths = np.arange(1, longest + 1)
    q = np.take_along_axis(distribution.rest_marginals, order, axis=1)
    nodes, weights = independent.quadrature(q, power=longest)
    factors = independent.factors(q, nodes)
    # The generating function of the labels outside each prefix, built from the longest one back.
    outside_longest = factors[:, :, longest:].prod(axis=2, keepdims=True)
    last_to_second = factors[:, :, 1:longest][:, :, ::-1]
    outside = np.concatenate([outside_longest, last_to_second], axis=2).cumprod(axis=2)[:, :, ::-1]
    one_over_union = weights @ (outside * nodes[:, None] ** (lengths - 1))
    expected_hits = q[:, :longest].cumsum(axis=1)
    return distribution.rest[:, None] * expected_hits * one_over_union


def _one_minus_jaccard(truth: LabelMatrix, prediction: LabelMatrix) -> FloatVector:
    union = np.maximum(truth, prediction).sum(axis=1)
    return (truth != prediction).sum(axis=1) / np.maximum(union, 1)


jaccard = Jaccard(
    "jaccard", _one_minus_jaccard, title="Jaccard index", is_gain=True, on_known_part=True
)
