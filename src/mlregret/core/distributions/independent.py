"""Sums over all the sets of independent labels, without listing them.

`q` holds the labels' probabilities, with a row per instance. The size of a set has the generating
function G(t) = prod_i (1 - q_i + q_i t), and 1 / n is the integral of t^(n - 1) over [0, 1]. So
expectations of 1 / (size + k) are integrals of positive polynomials, and nothing cancels.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntMatrix, LabelMatrix
from mlregret.core.ties import TIE


def quadrature(q: FloatMatrix, power: int = 0) -> tuple[FloatVector, FloatVector]:
    """Return nodes and weights on [0, 1] that integrate t^power G(t) exactly but for rounding."""
    # By Bernstein's inequality, a larger set has a probability below 1e-16.
    mean = q.sum(axis=1).max(initial=0)
    degree = power + min(q.shape[1], mean + 13 + (169 + 78 * mean) ** 0.5)
    # The error of n nodes on t^d falls as exp(-4 n^2 / d).
    node_count = int(min(degree / 2, 3.05 * degree**0.5)) + 1
    return _gauss_legendre(node_count)


@cache
def _gauss_legendre(count: int) -> tuple[FloatVector, FloatVector]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def factors(q: FloatMatrix, nodes: FloatVector) -> FloatArray:
    """Return each label's factor in G, as instances by nodes by labels."""
    return np.column_stack([1 - nodes, nodes]) @ np.stack([1 - q, np.ones_like(q)], axis=1)


def _leaving_out(q: FloatMatrix, nodes: FloatVector) -> FloatArray:
    """Return for each label the G of all the other labels, as instances by nodes by labels."""
    terms = factors(q, nodes)
    return np.divide(terms.prod(axis=2, keepdims=True), terms, out=terms)


def marginals_over_size(q: FloatMatrix, chunks: Sequence[IntMatrix]) -> Iterator[FloatArray]:
    """Yield the mean of y_i / (|y| + k) for each column of k, as instances by k by labels."""
    highest_k = 0  # for which the nodes are exact
    for k in chunks:
        if k.max() > highest_k:
            highest_k = min(4 * k.max(), q.shape[1])
            nodes, weights = quadrature(q, power=highest_k)
            with_label = _leaving_out(q, nodes) * q[:, None]
        yield (weights * nodes**k) @ with_label


def marginals_per_pair(q: FloatMatrix) -> FloatMatrix:
    """Return the mean of y_i / (s (m - s)) for a set of size s, up to a constant per instance."""
    # m / (s (m - s)) = 1 / s + 1 / (m - s). The full set adds the same to every label.
    nodes, weights = quadrature(np.maximum(q, 1 - q))
    over_present = weights @ _leaving_out(q, nodes)
    over_absent = (weights / nodes) @ _leaving_out(1 - q, nodes)
    return q * (over_present + over_absent) / q.shape[1]


def logarithms(q: FloatMatrix) -> tuple[FloatMatrix, FloatMatrix]:
    """Return the logarithms of q and 1 - q. They stay finite, so that they can be subtracted."""
    tiny = np.finfo(float).tiny
    return np.log(np.maximum(q, tiny)), np.log(np.maximum(1 - q, tiny))


def likeliest_sets(q: FloatMatrix, k: int) -> LabelMatrix:
    """Return the k most probable sets, or all if there are fewer, as instances by k by labels."""
    log_present, log_absent = logarithms(q)
    prices = np.abs(log_present - log_absent)  # of flipping a label away from the mode
    rows = np.arange(len(q))[:, None]
    sets = (q > 0.5 + TIE)[:, None, :]
    totals = np.zeros((len(q), 1))  # of the prices that each set has paid
    # Each differs from the mode only within the k - 1 labels that are cheapest to flip.
    cheapest = prices.argsort(axis=1, kind="stable")[:, : k - 1]
    for label in cheapest.T[:, :, None]:  # a column, with a label for each row
        flipped = sets ^ (np.arange(q.shape[1]) == label)[:, None, :]
        totals = np.hstack([totals, totals + prices[rows, label]])
        kept = totals.argsort(axis=1, kind="stable")[:, :k]
        sets = np.hstack([sets, flipped])[rows, kept]
        totals = totals[rows, kept]
    return sets.astype(np.int8)


def probability_of(q: FloatMatrix, label_sets: LabelMatrix) -> FloatVector:
    """Return each instance's probability of the label set that is given for it."""
    return np.where(label_sets, q, 1 - q).prod(axis=1)


def all_probabilities(q: FloatMatrix) -> FloatMatrix:
    """Return each instance's probabilities of all 2^m label sets, in lexicographic order."""
    result = np.ones((len(q), 1))
    for column in q.T[::-1, :, None]:
        result = np.hstack([result * (1 - column), result * column])
    return result


@cache
def uniforms(count: int, labels: int) -> FloatMatrix:
    """Return a Latin hypercube. All instances draw with the same, so none depends on another."""
    strata = np.tile((np.arange(count)[:, None] + 0.5) / count, labels)
    return np.random.default_rng(0).permuted(strata, axis=0)
