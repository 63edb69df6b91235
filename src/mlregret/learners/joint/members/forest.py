"""Extremely randomised trees whose leaves vote for label sets."""

import numpy as np
from scipy import sparse

from mlregret.core.arrays import IntMatrix, IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.trees import count_votes, descend, grow
from mlregret.learners.joint.products import as_csr, product, squares_of
from mlregret.learners.joint.training import Training, columns_of
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_TREES = 64, 150  # the fewest and the most
_TREES_TIMES_ROWS = 150_000
_BAG_SHARE = 0.7
_MAX_BAG = 20_000
_NARROW = 100
_MAX_NARROW_BAG = 6000  # trees on so few columns gain little from more rows
_MAX_CELLS = 80_000_000  # of the table of codes, a byte each
_MAX_TARGETS = 16  # more labels are projected at random onto so many


@stored(
    "joint_forest",
    *("sets", "scarce", "columns", "steps", "nodes", "voters", "roots", "first_voters"),
)
class Forest:
    """Each tree sees some of the groups. On many rows it sees no text, where trees gain little."""

    def suits(self, data: Training) -> bool:
        return bool(data.rows.scaler.width) or not data.is_large

    def fit_held_out(self, data: Training) -> Evidence:
        rows, labels = data.Y.shape
        groups = data.groups
        self.sets = data.sets
        self.scarce = data.scarce
        X = data.rows.table if data.is_large else data.rows.scaled
        sparse_labels = data.sets[data.position]
        self.columns = _telling_columns(X, sparse_labels, max(100, _MAX_CELLS // rows))
        X = columns_of(X, self.columns)
        self.steps = np.maximum(abs(X).max(axis=0).toarray(), 1e-30) / 127
        codes = self._codes(X)
        trials = int(np.clip(2 * np.sqrt(X.shape[1]), 2, 64))

        max_bag = _MAX_NARROW_BAG if data.rows.numbers.shape[1] <= _NARROW else _MAX_BAG

        def fit_tree(tree: int) -> tuple[IntMatrix, IntVector, IntVector]:
            random = np.random.default_rng([data.seed, tree, 1])
            draws = random.random(groups.max() + 1)
            inside = (draws <= max(min(_BAG_SHARE, max_bag / rows), draws.min()))[groups]
            bag = np.flatnonzero(inside).astype(np.int32)
            mixing = np.eye(labels, labels + -labels % 4)
            if labels > _MAX_TARGETS:
                mixing = random.standard_normal((labels, _MAX_TARGETS))
            targets = product(sparse_labels, mixing)
            seed = int(random.integers(2**62))
            nodes, voters = grow(
                codes, X.indices, X.indptr, targets, data.position, bag, trials, seed
            )
            return nodes, voters, descend(nodes, codes, ~inside)

        trees = range(np.clip(_TREES_TIMES_ROWS // rows, *_TREES))
        nodes, voters, leaves = zip(*in_threads("growing trees", fit_tree, trees), strict=True)
        self.nodes = np.concatenate(nodes)
        self.voters = np.concatenate(voters)
        self.roots = np.cumsum([0, *map(len, nodes)])
        self.first_voters = np.cumsum([0, *map(len, voters)])
        return self._counted(np.column_stack(leaves))

    def evidence(self, rows: Views) -> Evidence:
        codes = self._codes(columns_of(rows.scaled, self.columns))
        all_rows = np.ones(codes.shape[1], bool)
        leaves = [descend(self.nodes[root:], codes, all_rows) for root in self.roots[:-1]]
        return self._counted(np.column_stack(leaves))

    def _counted(self, leaves: IntMatrix) -> Evidence:
        """Count the votes of the leaves that the rows reached, given as rows by trees."""
        shape = len(leaves), self.sets.shape[0]
        parts = count_votes(leaves, self.voters, self.first_voters, shape[1])
        votes = as_csr(sparse.csr_array(parts, shape=shape))
        shares = product(votes, self.sets)
        shares[:, self.scarce] = np.nan
        return Evidence(shares={"trees": shares}, votes={"trees": votes})

    def _codes(self, X: sparse.csr_array) -> IntMatrix:
        """Round each value to a byte, as columns by rows. Only 0 becomes 0."""
        sizes = np.minimum(np.ceil(abs(X.data) / self.steps[X.indices]), 127)
        rows = np.arange(X.shape[0], dtype=np.int32).repeat(np.diff(X.indptr))
        codes = np.zeros(X.shape[::-1], np.int8)
        codes[X.indices, rows] = np.copysign(sizes, X.data)
        return codes


def _telling_columns(X: sparse.csr_array, Y: sparse.csr_array, limit: int) -> IntVector:
    """Return the indices of the `limit` columns that correlate most with the labels."""
    if X.shape[1] <= limit:
        return np.arange(X.shape[1])
    sums = X.sum(axis=0)
    scores = np.zeros(X.shape[1])
    for rows in as_csr(Y.T):
        share = rows.sum() / X.shape[0]
        scores += (X[rows.indices].sum(axis=0) - share * sums) ** 2 / (share + 1e-3)
    scores /= squares_of(X).sum(axis=0) + 1e-30
    return np.sort(np.argsort(-scores, kind="stable")[:limit])
