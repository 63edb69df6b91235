"""Sums over all the sets of independent labels, without listing them.

`q` holds the labels' probabilities, with a row per instance. The size of a set has the generating
function G(t) = prod_i (1 - q_i + q_i t), and 1 / n is the integral of t^(n - 1) over [0, 1]. So
expectations of 1 / (size + k) are integrals of positive polynomials, and nothing cancels.
"""

from functools import cache

import numpy as np

from mlregret.core.decoding import TIE


@cache
def quadrature(labels: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights on [0, 1], exact to rounding for powers up to 2 * labels.

    The error of n Gauss-Legendre nodes on t^d falls as exp(-4 n^2 / d).
    """
    count = min(labels + 1, int(4.3 * labels**0.5) + 1)
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def factors(q: np.ndarray) -> np.ndarray:
    """Instances by nodes by labels: each label's factor in G."""
    nodes = quadrature(q.shape[1])[0]
    result = q[:, None, :] * nodes[:, None]
    result += 1 - q[:, None, :]
    return result


def without_each(q: np.ndarray) -> np.ndarray:
    """Instances by nodes by labels: G of all the other labels."""
    each = factors(q)
    return np.divide(each.prod(axis=2, keepdims=True), each, out=each)


def logarithms(q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of q and of 1 - q. They stay finite, so that they can be subtracted."""
    tiny = np.finfo(float).tiny
    return np.log(np.maximum(q, tiny)), np.log(np.maximum(1 - q, tiny))


def likeliest_sets(q: np.ndarray, k: int) -> np.ndarray:
    """Instances by k by labels, or fewer than k if there are no more."""
    present, absent = logarithms(q)
    prices = np.abs(present - absent)
    rows = np.arange(len(q))[:, None]
    sets, totals = (q > 0.5 + TIE)[:, None, :], np.zeros((len(q), 1))
    # Each differs from the mode only within the k - 1 labels that are cheapest to flip.
    for label in prices.argsort(axis=1, kind="stable").T[: k - 1, :, None]:
        flipped = sets ^ (np.arange(q.shape[1]) == label)[:, None, :]
        totals = np.hstack([totals, totals + prices[rows, label]])
        kept = totals.argsort(axis=1, kind="stable")[:, :k]
        sets, totals = np.hstack([sets, flipped])[rows, kept], totals[rows, kept]
    return sets.astype(np.int8)


def all_probabilities(q: np.ndarray) -> np.ndarray:
    """Instances by all 2^m label sets, in lexicographic order."""
    result = np.ones((len(q), 1))
    for column in q.T[::-1, :, None]:
        result = np.hstack([result * (1 - column), result * column])
    return result


@cache
def uniforms(count: int, labels: int) -> np.ndarray:
    """A Latin hypercube. Every instance draws with the same one, so none depends on another."""
    strata = np.tile((np.arange(count)[:, None] + 0.5) / count, labels)
    return np.random.default_rng(0).permuted(strata, axis=0)
