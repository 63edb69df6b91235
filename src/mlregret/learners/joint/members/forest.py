"""Extremely randomised trees whose leaves vote for label sets."""

import numpy as np
from scipy import sparse

from mlregret.core.array_checks import check_indices, check_shape, check_starts
from mlregret.core.arrays import BoolVector, FloatMatrix, FloatVector, IntMatrix, IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.trees import check_tree, count_votes, descend, grow
from mlregret.learners.joint.products import as_csr, product, squares_of
from mlregret.learners.joint.training import Training, columns_of
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_TREES_TIMES_ROWS = 150_000  # sets the number of trees, within the next two
_MIN_TREES = 64
_MAX_TREES = 150
_BAG_SHARE = 0.7  # of the groups, that one tree sees
_MAX_BAG = 20_000  # rows that one tree sees
_NARROW_COLUMNS = 100  # trees on so few columns gain little from more rows
_MAX_NARROW_BAG = 6000  # so there one tree sees only so many
_MAX_CELLS = 80_000_000  # of the table of codes, a byte each
_MAX_TARGETS = 16  # more labels are projected at random onto so many


@stored(
    "joint_forest",
    "sets",
    "scarce",
    "columns",
    "steps",
    "nodes",
    "roots",
    "voters",
    "first_voters",
)
class Forest:
    """Grows extremely randomised trees, whose leaves vote for the label sets of their rows.

    Each tree sees some of the groups. On many rows it sees no text, where trees gain little.
    """

    sets: sparse.csr_array  #: the training rows' distinct label sets
    scarce: IntVector  #: the labels that those leave out, and of which the trees say nothing
    columns: IntVector  #: the scaled columns that the trees may split on
    steps: FloatVector  #: for each of them, the value that is coded as 1
    nodes: IntMatrix  #: of one tree after another, as `trees.py` describes them
    roots: IntVector  #: where each tree begins in `nodes`, and where the last ends
    voters: IntVector  #: the places in `sets` that the leaves vote for, one tree after another
    first_voters: IntVector  #: where each tree begins in `voters`, and where the last ends

    def check_stored(self) -> None:
        """Refuse loaded trees that a row could not descend."""
        sets, labels = self.sets.shape
        trees = len(self.roots) - 1
        check_shape(self.steps, len(self.columns))
        check_indices(self.scarce, labels)
        check_indices(self.voters, sets)
        check_starts(self.roots, trees, len(self.nodes))
        check_starts(self.first_voters, trees, len(self.voters))
        for tree, voters in enumerate(np.diff(self.first_voters)):
            nodes = self.nodes[self.roots[tree] : self.roots[tree + 1]]
            check_tree(nodes, columns=len(self.columns), voters=voters)

    def suits(self, data: Training) -> bool:
        """Suit any data but many rows of text alone."""
        return bool(data.rows.scaler.width) or not data.is_large

    def fit_held_out(self, data: Training) -> Evidence:
        """Grow the trees, and let each row be judged by those whose bags left it out."""
        rows = len(data.Y)
        self.sets = data.sets
        self.scarce = data.scarce
        X = data.rows.table if data.is_large else data.rows.scaled
        labels = data.sets[data.position]
        self.columns = _telling_columns(X, labels, limit=max(100, _MAX_CELLS // rows))
        X = columns_of(X, self.columns)
        self.steps = np.maximum(abs(X).max(axis=0).toarray(), 1e-30) / 127
        codes = self._codes(X)
        trials = int(np.clip(2 * np.sqrt(X.shape[1]), 2, 64))
        is_narrow = data.rows.numbers.shape[1] <= _NARROW_COLUMNS
        max_bag = _MAX_NARROW_BAG if is_narrow else _MAX_BAG
        bag_share = min(_BAG_SHARE, max_bag / rows)

        def fit_tree(tree: int) -> tuple[IntMatrix, IntVector, IntVector]:
            random = np.random.default_rng([data.seed, tree, 1])
            in_bag = _draw_bag(data.groups, bag_share, random)
            targets = _draw_targets(labels, random)
            nodes, voters = grow(
                codes,
                X.indices,
                X.indptr,
                targets=targets,
                position=data.position,
                bag=np.flatnonzero(in_bag).astype(np.int32),
                trials=trials,
                seed=int(random.integers(2**62)),
            )
            ballots = descend(nodes, codes, wanted=~in_bag)
            return nodes, voters, ballots

        tree_count = np.clip(_TREES_TIMES_ROWS // rows, _MIN_TREES, _MAX_TREES)
        trees = in_threads("growing trees", fit_tree, range(tree_count))
        nodes, voters, ballots = zip(*trees, strict=True)
        self.nodes = np.concatenate(nodes)
        self.voters = np.concatenate(voters)
        self.roots = np.cumsum([0, *map(len, nodes)])
        self.first_voters = np.cumsum([0, *map(len, voters)])
        return self._counted(np.column_stack(ballots))

    def evidence(self, rows: Views) -> Evidence:
        """Return all the trees' votes for label sets, and each label's share of them."""
        codes = self._codes(columns_of(rows.scaled, self.columns))
        all_rows = np.ones(codes.shape[1], bool)
        ballots = [descend(self.nodes[root:], codes, all_rows) for root in self.roots[:-1]]
        return self._counted(np.column_stack(ballots))

    def _counted(self, ballots: IntMatrix) -> Evidence:
        """Count the ballots of the leaves that the rows reached, given as rows by trees."""
        set_count = self.sets.shape[0]
        csr_parts = count_votes(ballots, self.voters, self.first_voters, set_count)
        votes = as_csr(sparse.csr_array(csr_parts, shape=(len(ballots), set_count)))
        shares = product(votes, self.sets)
        shares[:, self.scarce] = np.nan
        return Evidence(shares={"trees": shares}, votes={"trees": votes})

    def _codes(self, X: sparse.csr_array) -> IntMatrix:
        """Round each value to a byte, as columns by rows. Only 0 becomes 0."""
        rows, columns = X.shape
        sizes = np.minimum(np.ceil(abs(X.data) / self.steps[X.indices]), 127)
        row_of_value = np.arange(rows, dtype=np.int32).repeat(np.diff(X.indptr))
        codes = np.zeros((columns, rows), np.int8)
        codes[X.indices, row_of_value] = np.copysign(sizes, X.data)
        return codes


def _draw_bag(groups: IntVector, share: float, random: np.random.Generator) -> BoolVector:
    """Mark the rows of about this share of the groups, and of at least one."""
    draws = random.random(groups.max() + 1)
    is_drawn = draws <= max(share, draws.min())
    return is_drawn[groups]


def _draw_targets(labels: sparse.csr_array, random: np.random.Generator) -> FloatMatrix:
    """Return the columns whose variance a tree lowers: the labels, or random mixtures of many."""
    count = labels.shape[1]
    if count > _MAX_TARGETS:
        return product(labels, random.standard_normal((count, _MAX_TARGETS)))
    padding = -count % 4  # `grow` takes four columns at a time
    return product(labels, np.eye(count, count + padding))


def _telling_columns(X: sparse.csr_array, Y: sparse.csr_array, limit: int) -> IntVector:
    """Return the indices of the `limit` columns that correlate most with the labels."""
    if X.shape[1] <= limit:
        return np.arange(X.shape[1])
    sums = X.sum(axis=0)
    scores = np.zeros(X.shape[1])
    for label in as_csr(Y.T):
        share = label.sum() / X.shape[0]
        excess = X[label.indices].sum(axis=0) - share * sums
        scores += excess**2 / (share + 1e-3)
    scores /= squares_of(X).sum(axis=0) + 1e-30
    return np.sort(np.argsort(-scores, kind="stable")[:limit])
