"""All the label sets that some rules allow, as the paths through a layered graph.

Each layer decides one label. A state is what the labels so far demand of the later ones, so a
hierarchy needs no more states in a layer than it has levels. Sums and maxima over the allowed sets
then take one pass over the layers. A set's score is the sum of its labels' `scores`, which are
rows by labels by (absent, present).

While the graph is built, a set of labels is an integer in which bit i stands for label i.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntMatrix, LabelMatrix
from mlregret.core.errors import InputError

#: The score of what cannot be. It is finite, so that it can be subtracted.
IMPOSSIBLE = -1e30
MAX_STATES = 200_000
_BLOCK_CELLS = 2**23
#: Where a move that breaks a rule leads. As an index, it picks an entry put after a layer's states.
_DEAD_END = -1
#: A kind of rule, and its labels. An implication has the child, then the parent.
Rule = tuple[str, tuple[int, ...]]
#: Three bit masks: the later labels that must be absent, those that must be present, and the
#: at_least_one groups that have no present label yet.
State = tuple[int, int, int]


class Trellis:
    """The graph of the label sets that the rules allow. It sums and maximises over them."""

    order: list[int]  #: the label that each layer decides
    #: For each layer, states by (absent, present): the state in the next layer, or `_DEAD_END`.
    moves: list[IntMatrix]
    states: int  #: how many there are in all the layers

    def __init__(self, rules: Sequence[Rule], labels: int) -> None:
        self.order = _related_together(rules, labels)
        self.moves = list(_layers(rules, self.order))
        self.states = sum(len(moves) for moves in self.moves)

    def never_present(self) -> list[int]:
        """Return the labels that no allowed set has."""
        never = []
        # For each state of the next layer, and then for the dead end: whether a path leads on.
        can_finish = np.array([True, False])
        for label, moves in self._backwards():
            if not can_finish[moves[:, 1]].any():
                never.append(label)
            can_finish = np.append(can_finish[moves].any(axis=1), values=False)
        return sorted(never)

    def marginals(self, scores: FloatArray) -> tuple[FloatVector, FloatMatrix]:
        """Weigh each set by exp(score). Return the log of the total, and each label's share."""
        log_totals = []
        marginals = []
        for block in self._blocks(scores, k=1):
            log_total, shares = self._shares_of_moves(block)
            log_totals.append(log_total)
            marginals.append(self._flow_through_labels(shares, rows=len(log_total)))
        return np.concatenate(log_totals), np.vstack(marginals)

    def best(self, scores: FloatArray, k: int = 1) -> LabelMatrix:
        """Return the best sets, as rows by k by labels. Where there are fewer, the best repeats."""
        return np.vstack([self._best(block, k) for block in self._blocks(scores, k)])

    def _forwards(self) -> Iterator[tuple[int, IntMatrix]]:
        return zip(self.order, self.moves, strict=True)

    def _backwards(self) -> Iterator[tuple[int, IntMatrix]]:
        return zip(self.order[::-1], self.moves[::-1], strict=True)

    def _blocks(self, scores: FloatArray, k: int) -> Iterator[FloatArray]:
        """Yield blocks of rows that bound the memory, as labels by (absent, present) by rows."""
        step = max(1, _BLOCK_CELLS // (self.states * k))
        for start in range(0, max(len(scores), 1), step):
            block = scores[start : start + step]
            yield np.ascontiguousarray(block.transpose(1, 2, 0))

    def _shares_of_moves(self, scores: FloatArray) -> tuple[FloatVector, list[FloatArray]]:
        """Go backwards, to find how the weight of the paths from a state divides between its moves.

        Return the log of the total weight, and for each layer from the last the shares, as states
        by (absent, present) by rows.
        """
        rows = scores.shape[2]
        shares = []
        dead_end = np.full((1, rows), IMPOSSIBLE)
        log_totals = np.zeros((1, rows))  # of the paths from each state to the end
        for label, moves in self._backwards():
            log_weights = np.vstack([log_totals, dead_end])[moves] + scores[label]
            highest = log_weights.max(axis=1, keepdims=True)
            weights = np.exp(log_weights - highest)
            total = weights.sum(axis=1, keepdims=True)
            shares.append(weights / total)
            log_totals = (highest + np.log(total))[:, 0]
        return log_totals[0], shares

    def _flow_through_labels(self, shares: list[FloatArray], rows: int) -> FloatMatrix:
        """Go forwards, to find how much of the weight takes each label. This uses up `shares`."""
        marginals = np.empty((len(self.order), rows))
        reached = np.ones((1, rows))  # the share of the weight that passes through each state
        for label, moves in self._forwards():
            flows = reached[:, None] * shares.pop()
            marginals[label] = flows[:, 1].sum(axis=0)
            # The states are shifted by one, so that the dead end comes first and can be dropped.
            targets = (moves[:, :, None] + 1) * rows + np.arange(rows)
            inflows = np.bincount(targets.ravel(), weights=flows.ravel()).astype(float, copy=False)
            reached = inflows.reshape(moves.max() + 2, rows)[1:]
        return marginals.T

    def _best(self, scores: FloatArray, k: int) -> LabelMatrix:
        """Go backwards to find the k best paths from each state, then follow those of the start."""
        labels, _, rows = scores.shape
        dead_end = np.full((1, rows, k), IMPOSSIBLE)
        # The k best scores from each state on, as states by rows by k. The end has just one path.
        top_scores = np.where(np.arange(k) > 0, dead_end, 0)
        # For each of those paths: k times the label's value, plus its rank in the next state.
        choices = []
        for label, moves in self._backwards():
            by_move = np.vstack([top_scores, dead_end])[moves] + scores[label][:, :, None]
            contenders = np.concatenate([by_move[:, 0], by_move[:, 1]], axis=2)
            chosen = (-contenders).argsort(axis=2, kind="stable")[:, :, :k]
            choices.append(chosen)
            top_scores = np.take_along_axis(contenders, chosen, axis=2)

        exists = top_scores[0] > IMPOSSIBLE / 2
        rank = np.where(exists, np.arange(k), 0)
        state = np.zeros((rows, k), dtype=int)
        row = np.arange(rows)[:, None]
        sets = np.empty((rows, k, labels), dtype=np.int8)
        for label, moves in self._forwards():
            choice = choices.pop()[state, row, rank]
            value, rank = np.divmod(choice, k)
            sets[:, :, label] = value
            state = moves[state, value]
        return sets


def _related_together(rules: Sequence[Rule], labels: int) -> list[int]:
    """Order the labels depth first, from parents to children, which keeps the states few."""
    neighbours: list[list[int]] = [[] for _ in range(labels)]
    implications = _of_kind(rules, "implies")
    for child, parent in implications:
        neighbours[parent].append(child)
    for kind, members in rules:
        if kind != "at_least_one":
            for label in members:
                neighbours[label] += members

    # Start from labels that have no parent, and among those from the smallest groups.
    groups = sorted(_of_kind(rules, "at_least_one"), key=len)
    starts = [label for group in groups for label in group] + list(range(labels))
    children = {child for child, _ in implications}
    starts.sort(key=lambda label: label in children)

    stack = starts[::-1]
    visited: dict[int, None] = {}  # a set that keeps its order
    while stack:
        label = stack.pop()
        if label not in visited:
            visited[label] = None
            stack += neighbours[label][::-1]
    return list(visited)


class _Demand(NamedTuple):
    """What one value of a label requires of all the labels, itself included, as bit masks."""

    absent: int
    present: int


def _demands(rules: Sequence[Rule], labels: int) -> list[tuple[_Demand, _Demand]]:
    """Return for each label its demand if it is absent, and its demand if it is present."""
    # A label counts among its own descendants and ancestors.
    descendants = [1 << label for label in range(labels)]
    ancestors = [1 << label for label in range(labels)]
    for child, parent in _of_kind(rules, "implies"):
        from_child_down = descendants[child]
        from_parent_up = ancestors[parent]
        for label in _bits(from_child_down):
            ancestors[label] |= from_parent_up
        for label in _bits(from_parent_up):
            descendants[label] |= from_child_down

    rivals = [0] * labels
    for group in _of_kind(rules, "at_most_one"):
        members = _mask(group)
        for label in group:
            rivals[label] |= members & ~(1 << label)

    demands = []
    for label in range(labels):
        if_absent = _Demand(absent=descendants[label], present=0)
        if_present = _Demand(absent=rivals[label], present=ancestors[label])
        demands.append((if_absent, if_present))
    return demands


def _layers(rules: Sequence[Rule], order: list[int]) -> Iterator[IntMatrix]:
    """Yield each layer's moves, numbering the states of the next layer as they are first met."""
    demands = _demands(rules, len(order))
    groups = [_mask(group) for group in _of_kind(rules, "at_least_one")]
    later_labels = _mask(order)
    start: State = (0, 0, _mask(range(len(groups))))
    states = {start: 0}
    state_count = 0
    for label in order:
        later_labels ^= 1 << label
        groups_of_label = _mask(i for i, group in enumerate(groups) if group & (1 << label))
        finished_groups = _mask(i for i, group in enumerate(groups) if not group & later_labels)
        moves = np.full((len(states), 2), _DEAD_END)
        next_states: dict[State, int] = {}
        for (absent_before, present_before, empty_before), number in states.items():
            for is_present, demand in enumerate(demands[label]):
                must_be_absent = absent_before | demand.absent
                must_be_present = present_before | demand.present
                empty_groups = empty_before & ~groups_of_label if is_present else empty_before
                if must_be_absent & must_be_present or empty_groups & finished_groups:
                    continue
                # Forgetting the labels that are decided is what lets paths merge.
                state = (
                    must_be_absent & later_labels,
                    must_be_present & later_labels,
                    empty_groups,
                )
                moves[number, is_present] = next_states.setdefault(state, len(next_states))
        states = next_states
        state_count += len(states)
        if state_count > MAX_STATES:
            raise InputError(
                f"the rules are too entangled: following them takes over {MAX_STATES:,} states. "
                "Give fewer labels several parents, or fewer groups that overlap."
            )
        yield moves


def _of_kind(rules: Sequence[Rule], wanted: str) -> list[tuple[int, ...]]:
    """Return the labels of each rule of one kind."""
    return [labels for kind, labels in rules if kind == wanted]


def _mask(positions: Iterable[int]) -> int:
    """Return the integer that has these distinct bits."""
    return sum(1 << position for position in positions)


def _bits(mask: int) -> Iterator[int]:
    """Yield the positions of an integer's bits, from the highest down."""
    while mask:
        highest = mask.bit_length() - 1
        yield highest
        mask ^= 1 << highest
