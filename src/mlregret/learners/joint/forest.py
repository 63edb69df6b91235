"""Extremely randomised trees whose leaves vote for label sets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.learners.joint.products import product, rows_of

TREES = 150
BAG = 12000
CELLS = 80_000_000
VOTERS = 8
DIM = 16
TRY = 2
SPLIT = 2
INBAG = 0.7


class Forest:
    def fit(self, X, Y, position, groups, seed, each: Callable) -> sparse.csr_array:
        """Returns each row's votes from the trees that saw none of its group."""
        rows = len(Y)
        self.set_count = int(position.max()) + 1
        self.columns = _telling_columns(X, Y, CELLS // rows)
        X = X[:, self.columns]
        self.steps = np.maximum(abs(X).max(axis=0).toarray(), 1e-30) / 127
        codes, labels = self._codes(X), rows_of(Y)
        trials = int(np.clip(TRY * np.sqrt(X.shape[1]), 2, 64))

        def grow(tree):
            random = np.random.default_rng([seed, tree])
            inside = (random.random(groups.max() + 1) < min(INBAG, BAG / rows))[groups]
            inside |= not inside.any() and groups == groups[random.integers(rows)]
            bag = np.flatnonzero(inside).astype(np.int32)
            m = Y.shape[1]
            mixing = np.eye(m, m + -m % 8) if m <= DIM else random.standard_normal((m, DIM))
            nodes, voters = _grow(
                codes,
                X.indices,
                X.indptr,
                product(labels, mixing),
                position,
                bag,
                trials,
                random.integers(1, 2**62),
                SPLIT,
            )
            leaves = np.full(rows, -1, np.int32)
            _descend(nodes, codes, np.flatnonzero(~inside), leaves)
            return nodes, voters, leaves

        self.trees, voters, leaves = map(list, zip(*each(grow, range(TREES))))
        self.voters = np.concatenate(voters)
        self.offsets = np.cumsum([0, *map(len, voters)])
        return self._votes(np.array(leaves))

    def votes(self, X) -> sparse.csr_array:
        codes, rows = self._codes(X[:, self.columns]), np.arange(X.shape[0])
        leaves = np.empty((len(self.trees), len(rows)), np.int32)
        for nodes, found in zip(self.trees, leaves, strict=True):
            _descend(nodes, codes, rows, found)
        return self._votes(leaves)

    def _codes(self, X) -> np.ndarray:
        """Columns by rows, a byte a value. Only 0 becomes 0."""
        sizes = np.minimum(np.ceil(abs(X.data) / self.steps[X.indices]), 127)
        codes = np.zeros(X.shape[::-1], np.int8)
        codes[X.indices, np.arange(X.shape[0]).repeat(np.diff(X.indptr))] = np.copysign(
            sizes, X.data
        )
        return codes

    def _votes(self, leaves):
        parts = _count(np.ascontiguousarray(leaves.T), self.voters, self.offsets, self.set_count)
        return rows_of(sparse.csr_array(parts, shape=(leaves.shape[1], self.set_count)))


def _telling_columns(X, Y, limit):
    if X.shape[1] <= limit:
        return np.arange(X.shape[1])
    X = rows_of(X)
    share = Y.mean(axis=0)
    covariance = (X.T @ rows_of(Y)).toarray() - np.outer(X.sum(axis=0), share)
    score = (covariance**2 / (share + 1e-3)).sum(axis=1) / (X.power(2).sum(axis=0) + 1e-30)
    return np.sort(np.argsort(-score, kind="stable")[:limit])


@njit(cache=True, nogil=True, inline="always")
def _draw(state, bound):
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((state[0] >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _grow(codes, indices, indptr, targets, position, bag, trials, seed, least):
    """A node is (column, threshold, left child), or (-1, 0, leaf)."""
    state = np.full(1, seed, np.uint64)
    nodes = np.zeros((2 * len(bag), 3), np.int32)
    spans = np.zeros((2 * len(bag), 2), np.int32)
    voters = np.empty(len(bag), np.int32)
    chosen = np.empty(len(bag) + 1, np.uint32)
    width = targets.shape[1]
    total, part = np.empty(width, np.float32), np.empty(width, np.float32)
    spans[0, 1], made, voted = len(bag), 1, 0
    pending = np.zeros(len(bag) + 1, np.int32)
    waiting = 1
    while waiting:
        waiting -= 1
        node = pending[waiting]
        start, stop = spans[node, 0], spans[node, 1]
        size, pure = stop - start, True
        for j in range(width):
            total[j] = 0
        for at in range(start, stop):
            row = bag[at]
            pure &= position[row] == position[bag[start]]
            for j in range(width):
                total[j] += targets[row, j]
        best, best_column, best_cut, tried = -1.0, -1, 0, 0
        for _ in range(0 if pure or size < least else 3 * trials):
            row = bag[start + _draw(state, size)]
            if indptr[row] == indptr[row + 1]:
                continue
            column = indices[indptr[row] + _draw(state, indptr[row + 1] - indptr[row])]
            a, b = (
                np.int64(codes[column, row]),
                np.int64(codes[column, bag[start + _draw(state, size)]]),
            )
            if b == 0 or a == b:
                cut = 0 if a > 0 else -1
            else:
                cut = min(a, b) + _draw(state, abs(a - b))
            count = np.uint32(0)
            for at in range(np.uint32(start), np.uint32(stop)):
                other = np.uint32(bag[at])
                chosen[count] = other
                count += np.uint32(codes[np.uint32(column), other] > cut)
            if count == 0 or count == size:
                continue
            gain = np.float32(0)
            share = np.float32(count / size)
            for j in range(0, width, 4):
                s0 = s1 = s2 = s3 = np.float32(0)
                k = np.uint32(j)
                for at in range(count):
                    other = chosen[at]
                    s0 += targets[other, k]
                    s1 += targets[other, k + np.uint32(1)]
                    s2 += targets[other, k + np.uint32(2)]
                    s3 += targets[other, k + np.uint32(3)]
                gain += (
                    (s0 - share * total[j]) ** 2
                    + (s1 - share * total[j + 1]) ** 2
                    + (s2 - share * total[j + 2]) ** 2
                    + (s3 - share * total[j + 3]) ** 2
                )
            gain /= share * (1 - share)
            if gain > best:
                best, best_column, best_cut = gain, column, cut
            tried += 1
            if tried == min(trials, 2 * size):
                break
        if best_column < 0:
            count = 1 if pure else min(size, VOTERS)
            nodes[node, 0], nodes[node, 2] = -1, voted * 16 + count
            for k in range(count):
                other = start + k + _draw(state, size - k)
                voters[voted] = position[bag[other]]
                bag[other] = bag[start + k]
                voted += 1
            continue
        middle = start
        for at in range(start, stop):
            if codes[best_column, bag[at]] <= best_cut:
                bag[at], bag[middle] = bag[middle], bag[at]
                middle += 1
        nodes[node, 0], nodes[node, 1], nodes[node, 2] = best_column, best_cut, made
        spans[made, 0], spans[made, 1] = start, middle
        spans[made + 1, 0], spans[made + 1, 1] = middle, stop
        pending[waiting], pending[waiting + 1] = made, made + 1
        waiting += 2
        made += 2
    return nodes[:made].copy(), voters[:voted].copy()


@njit(cache=True, nogil=True)
def _descend(nodes, codes, rows, leaves):
    for row in rows:
        node = 0
        while nodes[node, 0] >= 0:
            node = nodes[node, 2] + (codes[nodes[node, 0], row] > nodes[node, 1])
        leaves[row] = nodes[node, 2]


@njit(cache=True, nogil=True)
def _count(leaves, voters, offsets, set_count):
    most = 0
    for leaf in leaves.ravel():
        most += leaf % 16 if leaf >= 0 else 0
    data, indices = np.empty(most, np.float32), np.empty(most, np.int32)
    indptr, tally = np.zeros(len(leaves) + 1, np.int32), np.zeros(set_count)
    end = 0
    for row in range(len(leaves)):
        trees = 0
        for tree, leaf in enumerate(leaves[row]):
            if leaf < 0:
                continue
            trees += 1
            first, count = offsets[tree] + leaf // 16, leaf % 16
            for voter in voters[first : first + count]:
                if tally[voter] == 0:
                    indices[end] = voter
                    end += 1
                tally[voter] += 1 / count
        for at in range(indptr[row], end):
            data[at], tally[indices[at]] = tally[indices[at]] / trees, 0
        indptr[row + 1] = end
    return data[:end].copy(), indices[:end].copy(), indptr
