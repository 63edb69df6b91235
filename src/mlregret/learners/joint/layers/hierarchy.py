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

from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector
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
    marginals = estimate.marginals if is_product else estimate.rest_marginals
    given_parent = _given_parent(np.array(marginals, float), children, parents)
    # Conditioning favours a present parent, since an absent one needs its children absent too.
    # Lowering the parent's odds by that factor makes up for it.
    odds = logit(given_parent)
    log_absent = np.log1p(-given_parent)
    np.add.at(odds, parents, log_absent[children])
    if is_product:
        return replace(estimate, marginals=expit(odds.T))

    # The empty set obeys the rules. Its probability among all sets, over that among the sets that
    # obey, is the share of the rest that obeys.
    log_empty = -np.logaddexp(0, odds).sum(axis=0)
    log_empty_in_tree = np.delete(log_absent, children, axis=0).sum(axis=0)
    obeying = np.exp(log_empty - log_empty_in_tree)
    probabilities = _shrunk_like_rest(estimate.listed(), obeying)
    return replace(estimate, probabilities=probabilities, rest_marginals=expit(odds.T))


def _given_parent(marginals: FloatMatrix, children: IntVector, parents: IntVector) -> FloatMatrix:
    """Return, as labels by rows, each label's probability where its parent is present."""
    by_label = np.ascontiguousarray(marginals.T.clip(1e-9, 1 - 1e-9))
    for child, parent in zip(children, parents, strict=True):
        # Just below its parent's, so that no log odds are infinite.
        by_label[child] = np.minimum(by_label[child], by_label[parent] * (1 - 1e-4))
    given_parent = by_label.copy()
    given_parent[children] /= by_label[parents]
    return given_parent


def _shrunk_like_rest(listed: sparse.csr_array, obeying: FloatVector) -> FloatVector:
    """Return probabilities for the listed sets which conditioning will raise to their present ones.

    `obeying` is the share of each row's rest that will survive it.
    """
    listed_mass = listed.sum(axis=1)
    factors = obeying / (listed_mass * obeying + 1 - listed_mass)
    return listed.data * factors.repeat(np.diff(listed.indptr))


@lru_cache(maxsize=4)
def _tree(rules: LabelRules) -> tuple[IntVector, IntVector]:
    """Return the labels that imply another, top down, and the deepest that each implies."""
    implications = [pair for kind, pair in rules.rules if kind == "implies"]
    pairs = np.array(implications, int).reshape(-1, 2)
    labels = len(rules.names)
    links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(labels, labels))
    # A label is as deep as the number of labels that it implies, directly or not.
    depths = np.isfinite(shortest_path(links, unweighted=True)).sum(axis=1)
    top_down = sorted(pairs.tolist(), key=lambda pair: tuple(depths[pair]))
    # A child's later and deeper parent replaces an earlier one.
    parent_of = {child: parent for child, parent in top_down if depths[parent] < depths[child]}
    children = np.array(list(parent_of), int)
    parents = np.array(list(parent_of.values()), int)
    return children, parents
