"""Reshape the rest for a hierarchy of many labels, so that conditioning on it does no harm.

The rest's marginals already reflect the hierarchy. Independent labels with those marginals would
hardly ever obey it, so plain conditioning would count it twice, and leave the rest no weight.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.special import expit, logit

from mlregret.core.arrays import IntVector
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.distributions.label_rules import LabelRules


def shaped_for_hierarchy(estimate: Estimate, rules: LabelRules) -> Estimate:
    """Return an estimate whose rest, once conditioned, has the weight and marginals it has now.

    There a child has the probability min(q_child / q_parent, 1) if its parent is present.
    """
    children, parents = _tree(rules)
    if not len(children):
        return estimate
    is_product = estimate.rest_marginals is None
    q = np.array(estimate.marginals if is_product else estimate.rest_marginals, float).T
    q = np.ascontiguousarray(q.clip(1e-9, 1 - 1e-9))
    for child, parent in zip(children, parents, strict=True):
        q[child] = np.minimum(q[child], q[parent] * (1 - 1e-4))
    given_parent = q.copy()
    given_parent[children] /= q[parents]
    odds = logit(given_parent)
    log_absent = np.log1p(-given_parent)
    np.add.at(odds, parents, log_absent[children])
    if is_product:
        return replace(estimate, marginals=expit(odds.T))
    log_obeying = -np.logaddexp(0, odds).sum(axis=0) - np.delete(log_absent, children, 0).sum(
        axis=0
    )
    listed = estimate.listed()
    obeying = np.exp(log_obeying)
    weights = listed.sum(axis=1)
    factors = obeying / (weights * obeying + 1 - weights)
    masses = listed.data * factors.repeat(np.diff(listed.indptr))
    return replace(estimate, probabilities=masses, rest_marginals=expit(odds.T))


@lru_cache(maxsize=4)
def _tree(rules: LabelRules) -> tuple[IntVector, IntVector]:
    """Return the labels that imply another, top down, and the deepest that each implies."""
    pairs = np.array([pair for kind, pair in rules.rules if kind == "implies"], int).reshape(-1, 2)
    links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=[len(rules.names)] * 2)
    depths = np.isfinite(shortest_path(links, unweighted=True)).sum(axis=1)
    ordered = sorted(pairs.tolist(), key=lambda pair: tuple(depths[pair]))
    parents = {child: parent for child, parent in ordered if depths[parent] < depths[child]}
    return np.array(list(parents), int), np.array(list(parents.values()), int)
