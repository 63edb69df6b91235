"""What the training rows were like, so that a row unlike them can be sent to review."""

import re
import unicodedata
import zlib
from collections import Counter
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.arrays import (
    BoolVector,
    Categories,
    Features,
    FloatMatrix,
    IntMatrix,
    IntVector,
    Matrix,
)
from mlregret.core.sparsity import dense
from mlregret.data.dataset import Dataset

#: Each kana or ideograph is a word, as those scripts have no spaces.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_MOST_WORDS = 25_000
_MOST_COLUMNS = 500
_FEWEST_VALUES = 20  # that are not zero, for a column's range to mean something
_RARE = 0.01  # what at most this share of training rows would show is unusual
_NEW_WORDS = 1 / 3  # a smaller share of them is never unusual


class Familiar(NamedTuple):
    """The fields' order is a stored format."""

    columns: IntVector  #: those that are checked, and are not text
    limits: FloatMatrix  #: their lowest and highest usual values, as two rows
    has_gaps: BoolVector  #: of those columns
    closed: IntVector  #: the nominal columns in which a new category is unusual
    unused: IntMatrix  #: pairs of such a column and a declared category that no row had
    words: IntVector  #: hashes, in rising order
    new_words: float  #: the largest usual share of a row's words
    needs_words: bool

    @classmethod
    def of(cls, data: Dataset) -> Self:
        values = _values(data.X)
        rows = _words(data.X)
        filled = np.ravel((values != 0).sum(axis=0))
        columns = np.argsort(-filled, kind="stable")[:_MOST_COLUMNS]
        columns = columns[filled[columns] >= _FEWEST_VALUES]
        ranges = np.zeros((3, len(columns)))
        for start in range(0, len(columns), 100):  # a sparse matrix may be too large to fill
            part = dense(values[:, columns[start : start + 100]]).astype(float)
            extremes = np.fmin.reduce(part), np.fmax.reduce(part), np.isnan(part).any(axis=0)
            ranges[:, start : start + 100] = extremes
        low, high, has_gaps = ranges
        margin = np.where(high > low, high - low, np.inf)
        margin[np.isin(columns, list(data.categories))] = np.inf
        closed, unused = _closed_columns(values, data.categories)
        # In the other nominal columns a new category is usual, and it is read as a gap.
        may_have_gaps = (has_gaps > 0) | np.isin(columns, list(data.categories.keys() - {*closed}))
        limits = np.array([low - margin, high + margin])
        return cls(columns, limits, may_have_gaps, closed, unused, *_vocabulary(rows, data.groups))

    def is_unlike(self, X: Features, unseen: dict[int, BoolVector]) -> BoolVector:
        """Mark the unusual rows. `unseen` marks, by column, categories that were read as gaps."""
        values = _values(X)
        part = dense(values[:, self.columns])
        is_odd = (part < self.limits[0]) | (part > self.limits[1]) | np.isnan(part) & ~self.has_gaps
        is_unused = dense(values[:, self.unused[:, 0]]) == self.unused[:, 1]
        unlike = is_odd.any(axis=1) | is_unused.any(axis=1)
        for column in np.intersect1d(list(unseen), self.closed):
            unlike |= unseen[column]
        for row, words in enumerate(_words(X)):
            hashes = np.fromiter(words, np.uint32)
            known = self.words.searchsorted(hashes, "right") - self.words.searchsorted(hashes)
            share = _share(len(words) - known.sum(), len(words))
            unlike[row] |= share > self.new_words if words else self.needs_words
        return unlike


def _closed_columns(values: Matrix, categories: Categories) -> tuple[IntVector, IntMatrix]:
    """Return `Familiar`'s `closed` and `unused`. A category of one row would be new without it."""
    closed = []
    unused = []
    nominal = sparse.csc_array(values[:, list(categories)])
    for place, (column, names) in enumerate(categories.items()):
        cells = dense(nominal[:, [place]]).ravel()
        counts = np.bincount(cells[~np.isnan(cells)].astype(int), minlength=len(names))
        if (counts == 1).sum() <= _RARE * len(cells) + 1:
            closed.append(column)
            if len(names) > 2:  # with two, it may be one of many rare words
                unused += [(column, value) for value in np.flatnonzero(counts == 0)]
    return np.array(closed, np.int32), np.array(unused[:_MOST_COLUMNS], np.int32).reshape(-1, 2)


def _vocabulary(rows: list[set[int]], groups: IntVector | None) -> tuple[IntVector, float, bool]:
    """Return `Familiar`'s last fields. A training row's new words are those of its group alone."""
    by_group: dict[int, set[int]] = {}
    for group, words in zip(range(len(rows)) if groups is None else groups, rows, strict=False):
        by_group.setdefault(group, set()).update(words)
    counts = Counter(word for words in by_group.values() for word in words)
    counts = Counter(dict(counts.most_common(_MOST_WORDS)))
    shares = [_share(sum(counts[word] < 2 for word in row), len(row)) for row in rows if row]
    usual = max(float(np.quantile(shares or [1], 1 - _RARE)), _NEW_WORDS)
    return np.array(sorted(counts), np.uint32), usual, len(shares) > (1 - _RARE) * len(rows)


def _share(new: int, words: int) -> float:
    return new / (words + 1)  # so that one new word alone does not count as much as ten


def _values(X: Features) -> Matrix:
    """Return the features as numbers, with 0 for text."""
    if not isinstance(X, pd.DataFrame):
        return X
    zeros = np.zeros(len(X))
    return np.column_stack([zeros if c.dtype.kind == "O" else c for _, c in X.items()])


def _words(X: Features) -> list[set[int]]:
    """Return the hashes of each row's words, over all the text columns."""
    columns = X.items() if isinstance(X, pd.DataFrame) else ()
    texts = [cells.tolist() for _, cells in columns if cells.dtype.kind == "O"]
    rows = (unicodedata.normalize("NFKC", " ".join(row)) for row in zip(*texts, strict=True))
    return [{zlib.crc32(word.encode()) for word in _WORD.findall(row.lower())} for row in rows]
