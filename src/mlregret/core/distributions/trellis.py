"""All the label sets that some rules allow, as the paths through a layered graph.

Each layer decides one label. A state is what the labels so far demand of the later ones, so a
hierarchy needs no more states in a layer than it has levels. Sums and maxima over the allowed sets
then take one pass over the layers. A set's score is the sum of its labels' `scores`, which are
rows by labels by (absent, present).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntMatrix, LabelMatrix
from mlregret.core.errors import InputError

#: The score of what cannot be. It is finite, so that it can be subtracted.
IMPOSSIBLE = -1e30
MAX_STATES = 200_000
_BLOCK_CELLS = 2**23
#: A kind of rule, and its labels. An implication has the child, then the parent.
Rule = tuple[str, tuple[int, ...]]
#: Bit masks: the later labels that must be absent, and present; and the groups that still lack one.
State = tuple[int, int, int]


class Trellis:
    def __init__(self, rules: Sequence[Rule], labels: int) -> None:
        self.order = _related_together(rules, labels)
        #: For each layer, states by (absent, present): the next state, or -1 if that breaks a rule.
        self.moves = list(_layers(rules, self.order))
        self.states = sum(map(len, self.moves))

    def never_present(self) -> list[int]:
        """Return the labels that no allowed set has."""
        never = []
        can_finish = np.array([True, False])
        for label, moves in zip(self.order[::-1], self.moves[::-1], strict=True):
            never += [] if can_finish[moves[:, 1]].any() else [label]
            can_finish = np.append(can_finish[moves].any(axis=1), False)
        return sorted(never)

    def marginals(self, scores: FloatArray) -> tuple[FloatVector, FloatMatrix]:
        """Weigh each set by exp(score). Return the log of the total, and each label's share."""
        totals, marginals = zip(*map(self._marginals, self._blocks(scores, 1)), strict=True)
        return np.concatenate(totals), np.vstack(marginals)

    def best(self, scores: FloatArray, k: int = 1) -> LabelMatrix:
        """Return the best sets, as rows by k by labels. Where there are fewer, the best repeats."""
        return np.vstack([self._best(block, k) for block in self._blocks(scores, k)])

    def _blocks(self, scores: FloatArray, k: int) -> Iterator[FloatArray]:
        """Yield blocks of rows that bound the memory, as labels by (absent, present) by rows."""
        step = max(1, _BLOCK_CELLS // (self.states * k))
        for start in range(0, max(len(scores), 1), step):
            yield np.ascontiguousarray(scores[start : start + step].transpose(1, 2, 0))

    def _marginals(self, scores: FloatArray) -> tuple[FloatVector, FloatMatrix]:
        rows = scores.shape[2]
        shares = []
        dead_end = np.full((1, rows), IMPOSSIBLE)
        totals = np.zeros((1, rows))
        for label, moves in zip(self.order[::-1], self.moves[::-1], strict=True):
            onward = np.vstack([totals, dead_end])[moves] + scores[label]
            highest = onward.max(axis=1, keepdims=True)
            weights = np.exp(onward - highest)
            total = weights.sum(axis=1, keepdims=True)
            shares.append(weights / total)
            totals = (highest + np.log(total))[:, 0]
        marginals = np.empty((len(scores), rows))
        reached = np.ones((1, rows))
        for label, moves in zip(self.order, self.moves, strict=True):
            flows = reached[:, None] * shares.pop()
            marginals[label] = flows[:, 1].sum(axis=0)
            cells = (moves[:, :, None] + 1) * rows + np.arange(rows)
            inflows = np.bincount(cells.ravel(), flows.ravel()).astype(float, copy=False)
            reached = inflows.reshape(moves.max() + 2, rows)[1:]
        return totals[0], marginals.T

    def _best(self, scores: FloatArray, k: int) -> LabelMatrix:
        rows = scores.shape[2]
        choices = []
        dead_end = np.full((1, rows, k), IMPOSSIBLE)
        tops = np.where(np.arange(k), dead_end, 0)  # states by rows by k
        for label, moves in zip(self.order[::-1], self.moves[::-1], strict=True):
            onward = np.vstack([tops, dead_end])[moves] + scores[label][:, :, None]
            onward = np.concatenate([onward[:, 0], onward[:, 1]], axis=2)
            choices.append((-onward).argsort(axis=2, kind="stable")[:, :, :k])
            tops = np.take_along_axis(onward, choices[-1], axis=2)
        state = np.zeros((rows, k), dtype=int)
        place = np.arange(k) * (tops[0] > IMPOSSIBLE / 2)
        sets = np.empty((rows, k, len(scores)), dtype=np.int8)
        for label, moves in zip(self.order, self.moves, strict=True):
            value, place = np.divmod(choices.pop()[state, np.arange(rows)[:, None], place], k)
            sets[:, :, label] = value
            state = moves[state, value]
        return sets


def _related_together(rules: Sequence[Rule], labels: int) -> list[int]:
    """Order the labels depth first, from parents to children, which keeps the states few."""
    near: list[list[int]] = [[] for _ in range(labels)]
    implications = [own for kind, own in rules if kind == "implies"]
    for child, parent in implications:
        near[parent].append(child)
    for kind, own in rules:
        for label in own if kind != "at_least_one" else ():
            near[label] += own
    groups = sorted((own for kind, own in rules if kind == "at_least_one"), key=len)
    children = {child for child, _ in implications}
    starts = [label for group in (*groups, range(labels)) for label in group]
    waiting = sorted(starts, key=children.__contains__)[::-1]
    order = dict[int, None]()
    while waiting:
        if (label := waiting.pop()) not in order:
            order[label] = None
            waiting += near[label][::-1]
    return list(order)


def _demands(rules: Sequence[Rule], labels: int) -> list[list[tuple[int, int]]]:
    """Return for each label, if absent and if present, the labels that must be absent, present."""
    below = [1 << i for i in range(labels)]
    above = [1 << i for i in range(labels)]
    rivals = [0] * labels
    for kind, own in rules:
        if kind == "implies":
            lower = below[own[0]]
            upper = above[own[1]]
            for label in _bits(lower):
                above[label] |= upper
            for label in _bits(upper):
                below[label] |= lower
        elif kind == "at_most_one":
            group = sum(1 << label for label in own)
            for label in own:
                rivals[label] |= group ^ 1 << label
    return [[(below[i], 0), (rivals[i], above[i])] for i in range(labels)]


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield (highest := mask.bit_length() - 1)
        mask ^= 1 << highest


def _layers(rules: Sequence[Rule], order: list[int]) -> Iterator[IntMatrix]:
    demands = _demands(rules, len(order))
    later = (1 << len(order)) - 1
    count = 0
    groups = [sum(1 << i for i in own) for kind, own in rules if kind == "at_least_one"]
    states: dict[State, int] = {(0, 0, (1 << len(groups)) - 1): 0}
    for label in order:
        later ^= 1 << label
        met = sum(1 << i for i, group in enumerate(groups) if group >> label & 1)
        over = sum(1 << i for i, group in enumerate(groups) if not group & later)
        moves = np.full((len(states), 2), -1)
        following = dict[State, int]()
        for (absent, present, lacking), number in states.items():
            for value, (off, on) in enumerate(demands[label]):
                off = off | absent
                on = on | present
                unmet = lacking & ~(met * value)
                if not (off & on or unmet & over):
                    state = off & later, on & later, unmet
                    moves[number, value] = following.setdefault(state, len(following))
        states = following
        count = count + len(following)
        if count > MAX_STATES:
            raise InputError(
                f"the rules are too entangled: following them takes over {MAX_STATES:,} states. "
                "Give fewer labels several parents, or fewer groups that overlap."
            )
        yield moves
