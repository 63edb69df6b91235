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
    def best(self, distribution: Distribution) -> LabelMatrix:
        if distribution.labels <= MAX_EXACT_LABELS:
            return super().best(distribution)
        return np.vstack([_best_prefix(block) for block in distribution.blocks()])

    def _unlisted_risk(self, distribution: Distribution, predictions: LabelMatrix) -> FloatVector:
        sizes = self._checked(predictions, "prediction", True, False).sum(axis=1).astype(int)
        values = _of_prefixes(distribution, (predictions == 0).argsort(axis=1), sizes.max())
        return 1 - values[np.arange(len(sizes)), sizes]


def _best_prefix(distribution: Distribution) -> LabelMatrix:
    """Order the labels by their marginals, with those of the F1 maximiser or of the mode first,
    and take the prefix of either order that has the highest expected index."""
    marginals = distribution.marginals().round(12)
    starts = maximise_f1(distribution), distribution.mode()
    rows, labels = marginals.shape
    limits = np.minimum(2 * np.maximum(*(start.sum(axis=1) for start in starts)) + 2, labels)
    longest = limits.max(initial=0)
    orders = np.array([np.lexsort((-marginals, -start)) for start in starts])
    allowed = np.arange(longest + 1) <= limits[:, None]
    values = np.hstack([_of_prefixes(distribution, order, longest) * allowed for order in orders])
    which, size = np.divmod(first_best(values), longest + 1)
    return (orders[which, np.arange(rows)].argsort(axis=1) < size[:, None]).astype(int)


def _of_prefixes(distribution: Distribution, order: IntMatrix, longest: int) -> FloatMatrix:
    """Return the expected index of each row's first 0, 1, ..., `longest` labels in `order`."""
    k = np.arange(1, longest + 1)
    listed = distribution.entries()
    is_true = distribution.label_sets[listed.col[:, None], order[listed.row, :longest]]
    hits = is_true.cumsum(axis=1, dtype=np.int32)
    unions = distribution.sizes[listed.col, None] + k - hits
    entries = listed.data, (listed.row, np.arange(listed.nnz))
    values = type(listed)(entries, shape=(len(order), listed.nnz)) @ (hits / unions)
    if distribution.has_rest:
        # The union is k plus the true labels outside the prefix, which are independent of the hits.
        q = np.take_along_axis(distribution.rest_marginals, order, axis=1)
        nodes, weights = independent.quadrature(q, longest)
        factors = independent.factors(q, nodes)
        inside = factors[:, :, longest - 1 : 0 : -1] if longest else factors[:, :, :0]
        beyond = factors[:, :, longest:].prod(axis=2, keepdims=True)
        outside = np.concatenate([beyond, inside], axis=2).cumprod(axis=2)[:, :, ::-1]
        per_hit = weights @ (outside * nodes[:, None] ** (k - 1))
        values += distribution.rest[:, None] * q[:, :longest].cumsum(axis=1) * per_hit
    return np.column_stack([distribution.probability_of_no_label(), values])


def _one_minus_jaccard(truth: LabelMatrix, prediction: LabelMatrix) -> FloatVector:
    union = np.maximum(truth, prediction).sum(axis=1)
    return (truth != prediction).sum(axis=1) / np.maximum(union, 1)


jaccard = Jaccard(
    "jaccard", _one_minus_jaccard, title="Jaccard index", is_gain=True, on_known_part=True
)
