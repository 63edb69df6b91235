"""The compiled loops of one tree.

They replace scikit-learn's trees for speed: `python -m benchmarks.libraries` times `mlregret fit`
with each. They also keep a saved model free of pickles.

`codes` is the features, columns by rows, a byte a value. A node is (column, threshold, left child),
and the right child follows the left. A leaf is (-1, 0, ballot), where the ballot is 16 times the
place of its first voter plus their number.
"""

import numpy as np
from numba import njit

from mlregret.core.array_checks import check_indices, check_shape, require
from mlregret.core.arrays import BoolVector, FloatMatrix, FloatVector, IntMatrix, IntVector

_MAX_VOTERS = 8  # rows that vote for a leaf; under 16, so that their number fits in its ballot


@njit(cache=True, nogil=True)
def grow(
    codes: IntMatrix,
    indices: IntVector,  # with `indptr`, each row's non-zero columns, in CSR form
    indptr: IntVector,
    targets: FloatMatrix,  # rows by a multiple of four columns, whose variance a split lowers
    position: IntVector,  # the number of each row's label set
    bag: IntVector,  # it is overwritten
    trials: int,  # random splits that are compared at a node
    seed: int,
) -> tuple[IntMatrix, IntVector]:
    """Grow a tree on the rows in `bag`. Return its nodes, and the sets that its leaves vote for."""
    state = np.full(1, seed, np.uint64)
    nodes = np.zeros((2 * len(bag), 3), np.int32)
    voters = np.empty(len(bag), np.int32)
    total = np.empty(targets.shape[1], np.float32)
    above = np.empty(len(bag) + 1, np.uint32)
    pending = [(0, 0, len(bag))]  # a node, and where its rows start and stop in `bag`
    node_count = 1
    voter_count = 0
    while pending:
        node, start, stop = pending.pop()
        rows = bag[start:stop]
        is_pure = True
        for row in rows:
            is_pure &= position[row] == position[rows[0]]
        column = -1
        cut = 0
        if not is_pure:
            column, cut = _split(codes, indices, indptr, targets, rows, trials, state, total, above)
        if column < 0:
            count = 1 if is_pure else min(len(rows), _MAX_VOTERS)
            nodes[node, 0] = -1
            nodes[node, 2] = 16 * voter_count + count
            for k in range(count):  # draw the voters without replacement
                drawn = k + _draw(state, len(rows) - k)
                voters[voter_count + k] = position[rows[drawn]]
                rows[drawn] = rows[k]
            voter_count += count
            continue
        left_count = _partition(rows, codes[column], cut)
        nodes[node, 0] = column
        nodes[node, 1] = cut
        nodes[node, 2] = node_count
        pending.append((node_count, start, start + left_count))
        pending.append((node_count + 1, start + left_count, stop))
        node_count += 2
    return nodes[:node_count].copy(), voters[:voter_count].copy()


@njit(cache=True, nogil=True, inline="always")
def _partition(rows: IntVector, codes: IntVector, cut: int) -> int:
    """Move the rows whose code is at most `cut` to the front, and return their number."""
    count = 0
    for at in range(len(rows)):
        if codes[rows[at]] <= cut:
            rows[at], rows[count] = rows[count], rows[at]
            count += 1
    return count


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _split(
    codes: IntMatrix,
    indices: IntVector,
    indptr: IntVector,
    targets: FloatMatrix,
    rows: IntVector,  # those of the node
    trials: int,
    state: IntVector,  # of the random numbers
    total: FloatVector,  # space for the sum of the rows' targets
    above: IntVector,  # space for the rows above a cut
) -> tuple[int, int]:
    """Return the column and cut, of some random ones, that most lower the variance; or -1."""
    size = len(rows)
    for j in range(len(total)):
        total[j] = 0
    for row in rows:
        for j in range(len(total)):
            total[j] += targets[row, j]
    best_gain = -1.0
    best_column = -1
    best_cut = 0
    tried = 0
    for _ in range(3 * trials):  # some draws part no rows, and do not count as trials
        # Most columns of a sparse table are 0 throughout a node, so a row's own value names one.
        row = rows[_draw(state, size)]
        filled = indptr[row + 1] - indptr[row]
        if filled == 0:
            continue
        column = np.uint32(indices[indptr[row] + _draw(state, filled)])
        # Cut between this row's code and a second row's, or else between it and 0.
        code = np.int64(codes[column, row])
        second_code = np.int64(codes[column, rows[_draw(state, size)]])
        cut = 0 if code > 0 else -1
        if second_code != 0 and code != second_code:
            cut = int(min(code, second_code) + _draw(state, abs(code - second_code)))
        count = np.uint32(0)
        for other in rows:  # without a branch: a row that is not above is overwritten
            above[count] = other
            count += np.uint32(codes[column, np.uint32(other)] > cut)
        if count == 0 or count == size:
            continue
        gain = _gain(targets, above, count, np.float32(count / size), total)
        if gain > best_gain:
            best_gain = float(gain)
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
    """Return the fall in variance, up to a factor, if the first `count` of `rows` are split off.

    They are this `share` of a node whose targets add up to `total`.
    """
    gain = np.float32(0)
    for j in range(0, len(total), 4):  # four sums stay in registers
        sum0 = sum1 = sum2 = sum3 = np.float32(0)
        for at in range(count):
            sum0 += targets[rows[at], np.uint32(j)]
            sum1 += targets[rows[at], np.uint32(j + 1)]
            sum2 += targets[rows[at], np.uint32(j + 2)]
            sum3 += targets[rows[at], np.uint32(j + 3)]
        gain += (sum0 - share * total[j]) ** 2 + (sum1 - share * total[j + 1]) ** 2
        gain += (sum2 - share * total[j + 2]) ** 2 + (sum3 - share * total[j + 3]) ** 2
    return gain / (share * (1 - share))


@njit(cache=True, nogil=True, inline="always")
def _draw(state: IntVector, bound: int | np.integer) -> np.int64:
    """Draw a number below `bound`, from Knuth's linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    high_bits = state[0] >> np.uint64(32)
    return np.int64((high_bits * np.uint64(bound)) >> np.uint64(32))


def check_tree(nodes: IntMatrix, columns: int, voters: int) -> None:
    """Raise ValueError unless every path from the root ends in a leaf that has voters."""
    check_shape(nodes, len(nodes), 3)
    require(len(nodes) > 0, "a tree has no root")
    is_leaf = nodes[:, 0] == -1
    inner = np.flatnonzero(~is_leaf)
    left_children = nodes[inner, 2]
    check_indices(nodes[inner, 0], columns)
    check_indices(left_children, len(nodes) - 1)
    require(left_children > inner, "a node leads back to itself or to an earlier one")
    first_voters, counts = np.divmod(nodes[is_leaf, 2], 16)
    require(counts > 0, "a leaf has no voters")
    check_indices(first_voters, voters)
    check_indices(first_voters + counts - 1, voters)


@njit(cache=True, nogil=True)
def descend(nodes: IntMatrix, codes: IntMatrix, wanted: BoolVector) -> IntVector:
    """Return each wanted row's ballot, and 0 for the others."""
    ballots = np.zeros(len(wanted), np.int32)
    rows = np.flatnonzero(wanted).astype(np.uint32)
    places = np.zeros(len(rows), np.uint32)  # the node that each of `rows` has reached
    active = len(rows)
    while active:  # all rows step together, so that their reads from memory overlap
        kept = 0
        for at in range(active):
            row = rows[at]
            node = nodes[places[at]]
            is_inner = node[0] >= 0
            # Without a branch, a node is treated both as a leaf and as an inner one. What is wrong
            # is overwritten: the ballot at the row's next step, or the place by the next row.
            ballots[row] = node[2]
            rows[kept] = row
            column = np.uint32(max(node[0], 0))
            goes_right = codes[column, row] > node[1]
            places[kept] = node[2] + goes_right
            kept += is_inner
        active = kept
    return ballots


@njit(cache=True, nogil=True)
def count_votes(ballots: IntMatrix, voters: IntVector, first_voters: IntVector, sets: int) -> tuple:
    """Turn ballots (rows by trees) into each label set's share of the votes, as parts of a CSR."""
    all_voters = 0
    for ballot in ballots.flat:
        all_voters += ballot % 16
    data = np.empty(all_voters, np.float32)
    indices = np.empty(all_voters, np.int32)
    indptr = np.zeros(len(ballots) + 1, np.int32)
    tally = np.zeros(sets)
    end = 0
    for row in range(len(ballots)):
        trees = 0  # that vote on this row; each has one vote, which its voters share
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
