"""1 - intersection / union per instance. Two empty sets agree, so their loss is 0."""

import numpy as np

from mlregret.core import independent
from mlregret.core.decoding import first_best
from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.loss import Loss
from mlregret.core.measures.f1 import f1
from mlregret.core.mixture import MixtureDistribution, as_mixture

MAX_EXACT_LABELS = 8


class Jaccard(Loss):
    def _best(self, distribution: LabelSetDistribution) -> np.ndarray:
        if distribution._shape[1] <= MAX_EXACT_LABELS:
            return distribution._best_of_all(self)
        return np.vstack([_best_prefix(block) for block in as_mixture(distribution)._blocks()])

    def _risk(self, mixture: MixtureDistribution, predictions: np.ndarray) -> np.ndarray:
        sizes = self._checked(predictions, "prediction", True, False).sum(axis=1).astype(int)
        values = _of_prefixes(mixture, (predictions == 0).argsort(axis=1), sizes.max())
        return 1 - values[np.arange(len(sizes)), sizes]


def _best_prefix(mixture: MixtureDistribution) -> np.ndarray:
    """Order the labels by their marginals, with those of the F1 maximiser or of the mode first,
    and take the prefix of either order that has the highest expected index."""
    marginals, starts = mixture._marginals().round(12), (f1._best(mixture), mixture._mode())
    rows, labels = marginals.shape
    limits = np.minimum(2 * np.maximum(*(start.sum(axis=1) for start in starts)) + 2, labels)
    longest = limits.max(initial=0)
    orders = np.array([np.lexsort((-marginals, -start)) for start in starts])
    allowed = np.arange(longest + 1) <= limits[:, None]
    values = np.hstack([_of_prefixes(mixture, order, longest) * allowed for order in orders])
    which, size = np.divmod(first_best(values), longest + 1)
    return (orders[which, np.arange(rows)].argsort(axis=1) < size[:, None]).astype(int)


def _of_prefixes(mixture: MixtureDistribution, order: np.ndarray, longest: int) -> np.ndarray:
    """The exact expected index of each row's first 0, 1, ..., `longest` labels in `order`."""
    k, listed = np.arange(1, longest + 1), mixture._listed.tocoo()
    hits = mixture._sets[listed.col[:, None], order[listed.row, :longest]].cumsum(
        axis=1, dtype=np.int32
    )
    unions = mixture._sizes[listed.col, None] + k - hits
    entries = listed.data, (listed.row, np.arange(listed.nnz))
    values = type(listed)(entries, shape=(len(order), listed.nnz)) @ (hits / unions)
    if mixture._has_rest:
        # The union is k plus the true labels outside the prefix, which are independent of the hits.
        q = np.take_along_axis(mixture._q, order, axis=1)
        nodes, weights = independent.quadrature(q, longest)
        factors = independent.factors(q, nodes)
        inside = factors[:, :, longest - 1 : 0 : -1] if longest else factors[:, :, :0]
        beyond = factors[:, :, longest:].prod(axis=2, keepdims=True)
        outside = np.concatenate([beyond, inside], axis=2).cumprod(axis=2)[:, :, ::-1]
        per_hit = weights @ (outside * nodes[:, None] ** (k - 1))
        values += mixture._rest[:, None] * q[:, :longest].cumsum(axis=1) * per_hit
    return np.column_stack([mixture._empty_probability(), values])


def _one_minus_jaccard(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    union = np.maximum(truth, prediction).sum(axis=1)
    return (truth != prediction).sum(axis=1) / np.maximum(union, 1)


jaccard = Jaccard("jaccard", _one_minus_jaccard, title="Jaccard index", is_gain=True)
