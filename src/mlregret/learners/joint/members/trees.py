"""The compiled loops of one tree.

They replace scikit-learn's trees for speed: `python -m benchmarks.libraries` times `mlregret fit`
with each. They also keep a saved model free of pickles.

`codes` is the features, columns by rows, a byte a value. A node is (column, threshold, left child),
and the right child follows the left. A leaf is (-1, 0, ballot), where the ballot is 16 times the
place of its first voter plus their number.
"""

import numpy as np
from numba import njit

from mlregret.core.arrays import BoolVector, FloatMatrix, FloatVector, IntMatrix, IntVector

_MAX_VOTERS = 8


@njit(cache=True, nogil=True)
def grow(
    codes: IntMatrix,
    indices: IntVector,
    indptr: IntVector,
    targets: FloatMatrix,
    position: IntVector,
    bag: IntVector,
    trials: int,
    seed: int,
) -> tuple[IntMatrix, IntVector]:
    """Grow a tree on the rows in `bag`. Return its nodes, and the sets that its leaves vote for."""
    state = np.full(1, seed, np.uint64)
    nodes = np.zeros((2 * len(bag), 3), np.int32)
    voters = np.empty(len(bag), np.int32)
    total = np.empty(targets.shape[1], np.float32)
    above = np.empty(len(bag) + 1, np.uint32)
    pending = [(0, 0, len(bag))]
    made = 1
    voted = 0
    while pending:
        node, start, stop = pending.pop()
        rows = bag[start:stop]
        pure = True
        column = -1
        cut = 0
        for row in rows:
            pure &= position[row] == position[rows[0]]
        if not pure:
            column, cut = _split(codes, indices, indptr, targets, rows, trials, state, total, above)
        if column < 0:
            count = 1 if pure else min(len(rows), _MAX_VOTERS)
            nodes[node, 0] = -1
            nodes[node, 2] = 16 * voted + count
            for k in range(count):
                other = k + _draw(state, len(rows) - k)
                voters[voted + k] = position[rows[other]]
                rows[other] = rows[k]
            voted += count
            continue
        left = 0
        for at in range(len(rows)):
            if codes[column, rows[at]] <= cut:
                rows[at], rows[left] = rows[left], rows[at]
                left += 1
        nodes[node, 0] = column
        nodes[node, 1] = cut
        nodes[node, 2] = made
        pending.append((made, start, start + left))
        pending.append((made + 1, start + left, stop))
        made += 2
    return nodes[:made].copy(), voters[:voted].copy()


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _split(
    codes: IntMatrix,
    indices: IntVector,
    indptr: IntVector,
    targets: FloatMatrix,
    rows: IntVector,
    trials: int,
    state: IntVector,
    total: FloatVector,
    above: IntVector,
) -> tuple[int, int]:
    """Return the column and cut, of some random ones, that most lower the variance; or -1."""
    size = len(rows)
    for j in range(len(total)):
        total[j] = 0
    for row in rows:
        for j in range(len(total)):
            total[j] += targets[row, j]
    best = -1.0
    best_column = -1
    best_cut = 0
    tried = 0
    for _ in range(3 * trials):
        # Most columns of a sparse table are 0 throughout a node, so a row's own value names one.
        row = rows[_draw(state, size)]
        if indptr[row] == indptr[row + 1]:
            continue
        column = np.uint32(indices[indptr[row] + _draw(state, indptr[row + 1] - indptr[row])])
        a = np.int64(codes[column, row])
        b = np.int64(codes[column, rows[_draw(state, size)]])
        cut = 0 if a > 0 else -1
        if b != 0 and a != b:
            cut = int(min(a, b) + _draw(state, abs(a - b)))
        count = np.uint32(0)
        for other in rows:
            above[count] = other
            count += np.uint32(codes[column, np.uint32(other)] > cut)
        if count == 0 or count == size:
            continue
        gain = _gain(targets, above, count, np.float32(count / size), total)
        if gain > best:
            best = float(gain)
            best_column = int(np.int64(column))
            best_cut = cut
        tried += 1
        if tried == min(trials, 2 * size):
            break
    return best_column, best_cut


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _gain(
    targets: FloatMatrix, rows: IntVector, count: np.uint32, share: np.float32, total: FloatVector
) -> np.float32:
    gain = np.float32(0)
    for j in range(0, len(total), 4):  # four sums stay in registers
        a = b = c = d = np.float32(0)
        for at in range(count):
            a += targets[rows[at], np.uint32(j)]
            b += targets[rows[at], np.uint32(j + 1)]
            c += targets[rows[at], np.uint32(j + 2)]
            d += targets[rows[at], np.uint32(j + 3)]
        gain += (a - share * total[j]) ** 2 + (b - share * total[j + 1]) ** 2
        gain += (c - share * total[j + 2]) ** 2 + (d - share * total[j + 3]) ** 2
    return gain / (share * (1 - share))


@njit(cache=True, nogil=True, inline="always")
def _draw(state: IntVector, bound: int | np.integer) -> np.int64:
    """Draw a number below `bound`, from Knuth's linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((state[0] >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@njit(cache=True, nogil=True)
def descend(nodes: IntMatrix, codes: IntMatrix, wanted: BoolVector) -> IntVector:
    """Return each wanted row's ballot, and 0 for the others."""
    ballots = np.zeros(len(wanted), np.int32)
    rows = np.flatnonzero(wanted).astype(np.uint32)
    places = np.zeros(len(rows), np.uint32)
    active = len(rows)
    while active:  # all rows step together, so that their reads from memory overlap
        kept = 0
        for at in range(active):
            row = rows[at]
            node = nodes[places[at]]
            is_inner = node[0] >= 0
            ballots[row] = node[2]
            rows[kept] = row
            places[kept] = node[2] + (codes[np.uint32(max(node[0], 0)), row] > node[1])
            kept += is_inner
        active = kept
    return ballots


@njit(cache=True, nogil=True)
def count_votes(ballots: IntMatrix, voters: IntVector, first_voters: IntVector, sets: int) -> tuple:
    """Turn ballots (rows by trees) into each label set's share of the votes, as parts of a CSR."""
    most = 0
    for ballot in ballots.flat:
        most += ballot % 16
    data = np.empty(most, np.float32)
    indices = np.empty(most, np.int32)
    indptr = np.zeros(len(ballots) + 1, np.int32)
    tally = np.zeros(sets)
    end = 0
    for row in range(len(ballots)):
        trees = 0
        for tree, ballot in enumerate(ballots[row]):
            first = first_voters[tree] + ballot // 16
            count = ballot % 16
            trees += count > 0
            for voter in voters[first : first + count]:
                if tally[voter] == 0:
                    indices[end] = voter
                    end += 1
                tally[voter] += 1 / count
        for at in range(indptr[row], end):
            data[at] = tally[indices[at]] / trees
            tally[indices[at]] = 0
        indptr[row + 1] = end
    return data[:end].copy(), indices[:end].copy(), indptr
