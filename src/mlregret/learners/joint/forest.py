"""Extremely randomised trees whose leaves vote for label sets."""

from typing import Self

import numpy as np
from scipy import sparse

from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import product, rows_of, squares_of
from mlregret.learners.joint.training import Training, columns_of
from mlregret.learners.joint.trees import count_votes, descend, grow
from mlregret.learners.threads import each

_TREES = 64, 150  # the fewest and the most
_TREES_TIMES_ROWS = 150_000
_BAG_SHARE, _MAX_BAG = 0.7, 20_000
_MAX_CELLS = 80_000_000  # of the table of codes, a byte each
_MAX_TARGETS = 16  # more labels are projected at random onto so many


class Forest:
    """Each tree sees some of the groups. On many rows it sees no text, where trees gain little."""

    def fit(self, data: Training, held_out: Evidence) -> Self:
        (rows, labels), groups, self.sets = data.Y.shape, data.groups, data.sets
        X = rows_of(data.X[:, : data.table_width]) if data.is_large else data.X
        sparse_labels = rows_of(data.Y)
        self.columns = _telling_columns(X, sparse_labels, max(100, _MAX_CELLS // rows))
        X = columns_of(X, self.columns)
        self.steps = np.maximum(abs(X).max(axis=0).toarray(), 1e-30) / 127
        codes, trials = self._codes(X), int(np.clip(2 * np.sqrt(X.shape[1]), 2, 64))

        def fit_tree(tree: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            random = np.random.default_rng([data.seed, tree, 1])
            draws = random.random(groups.max() + 1)
            inside = (draws <= max(min(_BAG_SHARE, _MAX_BAG / rows), draws.min()))[groups]
            bag = np.flatnonzero(inside).astype(np.int32)
            mixing = np.eye(labels, labels + -labels % 4)
            if labels > _MAX_TARGETS:
                mixing = random.standard_normal((labels, _MAX_TARGETS))
            targets, seed = product(sparse_labels, mixing), int(random.integers(2**62))
            nodes, voters = grow(
                codes, X.indices, X.indptr, targets, data.position, bag, trials, seed
            )
            return nodes, voters, descend(nodes, codes, ~inside)

        trees = range(np.clip(_TREES_TIMES_ROWS // rows, *_TREES))
        nodes, voters, leaves = zip(*each("growing trees", fit_tree, trees), strict=True)
        self.nodes, self.voters = np.concatenate(nodes), np.concatenate(voters)
        self.roots = np.cumsum([0, *map(len, nodes)])
        self.first_voters = np.cumsum([0, *map(len, voters)])
        self._add(held_out, np.column_stack(leaves))
        return self

    def add_to(self, evidence: Evidence, X: sparse.csr_array) -> None:
        codes, rows = self._codes(columns_of(X, self.columns)), np.ones(X.shape[0], bool)
        leaves = [descend(self.nodes[root:], codes, rows) for root in self.roots[:-1]]
        self._add(evidence, np.column_stack(leaves))

    def _add(self, evidence: Evidence, leaves: np.ndarray) -> None:
        shape = len(leaves), self.sets.shape[0]
        parts = count_votes(leaves, self.voters, self.first_voters, shape[1])
        evidence.votes = rows_of(sparse.csr_array(parts, shape=shape))
        evidence.shares.append(product(evidence.votes, self.sets))

    def _codes(self, X: sparse.csr_array) -> np.ndarray:
        """Columns by rows, a byte a value. Only 0 becomes 0."""
        sizes = np.minimum(np.ceil(abs(X.data) / self.steps[X.indices]), 127)
        rows = np.arange(X.shape[0], dtype=np.int32).repeat(np.diff(X.indptr))
        codes = np.zeros(X.shape[::-1], np.int8)
        codes[X.indices, rows] = np.copysign(sizes, X.data)
        return codes


def _telling_columns(X: sparse.csr_array, Y: sparse.csr_array, limit: int) -> np.ndarray:
    """At most `limit`, by their squared correlations with the labels."""
    if X.shape[1] <= limit:
        return np.arange(X.shape[1])
    sums, scores = X.sum(axis=0), np.zeros(X.shape[1])
    for rows in rows_of(Y.T):
        share = rows.sum() / X.shape[0]
        scores += (X[rows.indices].sum(axis=0) - share * sums) ** 2 / (share + 1e-3)
    scores /= squares_of(X).sum(axis=0) + 1e-30
    return np.sort(np.argsort(-scores, kind="stable")[:limit])
