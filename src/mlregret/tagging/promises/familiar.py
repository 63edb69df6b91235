"""What the training rows were like, so that a row unlike them can be sent to review."""

import re
import zlib
from collections import Counter
from collections.abc import Callable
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
from mlregret.learners.saving.stored import stored
from mlregret.learners.text.words import normalised, words_of

#: A word as format 3 had it, which cut Indic words at their vowels. Its models keep it.
_FORMAT_3_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_MOST_WORDS = 25_000
_MOST_COLUMNS = 500
_FEWEST_VALUES = 20  # that are not zero, for a column's range to mean something
_RARE = 0.01  # what at most this share of training rows would show is unusual
_NEW_WORDS = 1 / 3  # a smaller share of them is never unusual


@stored(
    "familiar",
    "columns",
    "limits",
    "has_gaps",
    "closed",
    "unused",
    "words",
    "new_words",
    "needs_words",
    "has_format_3_words",
)
class Familiar(NamedTuple):
    """The ranges, categories and words of the training rows. Format 3 has the fields in order."""

    columns: IntVector  #: those that are checked, and are not text
    limits: FloatMatrix  #: their lowest and highest usual values, as two rows
    has_gaps: BoolVector  #: whether a missing value is usual in each of them
    closed: IntVector  #: the nominal columns in which a new category is unusual
    unused: IntMatrix  #: pairs of such a column and a declared category that no row had
    words: IntVector  #: hashes, in rising order
    new_words: float  #: the largest usual share of a row's words that are not among these
    needs_words: bool  #: whether a row with no word is unusual
    has_format_3_words: bool = False

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Describe the training rows."""
        values = _values(data.X)
        filled = np.ravel((values != 0).sum(axis=0))
        columns = np.argsort(-filled, kind="stable")[:_MOST_COLUMNS]
        columns = columns[filled[columns] >= _FEWEST_VALUES]
        low, high, has_gaps = _ranges(values, columns)
        margin = np.where(high > low, high - low, np.inf)
        margin[np.isin(columns, list(data.categories))] = np.inf
        closed, unused = _closed_columns(values, data.categories)
        # In the other nominal columns a new category is usual, and it is read as a gap.
        is_open = np.isin(columns, list(data.categories.keys() - {*closed}))
        words, new_words, needs_words = _vocabulary(_word_hashes(data.X, _words), data.groups)
        return cls(
            columns=columns,
            limits=np.array([low - margin, high + margin]),
            has_gaps=(has_gaps > 0) | is_open,
            closed=closed,
            unused=unused,
            words=words,
            new_words=new_words,
            needs_words=needs_words,
        )

    def is_unlike(self, X: Features, unseen: dict[int, BoolVector]) -> BoolVector:
        """Mark the unusual rows. `unseen` marks, by column, categories that were read as gaps."""
        values = _values(X)
        checked = dense(values[:, self.columns])
        is_far_out = (checked < self.limits[0]) | (checked > self.limits[1])
        is_odd_gap = np.isnan(checked) & ~self.has_gaps
        is_unused = dense(values[:, self.unused[:, 0]]) == self.unused[:, 1]
        unlike = (is_far_out | is_odd_gap).any(axis=1) | is_unused.any(axis=1)
        for column in np.intersect1d(list(unseen), self.closed):
            unlike |= unseen[column]
        cut_into_words = _format_3_words if self.has_format_3_words else _words
        for row, words in enumerate(_word_hashes(X, cut_into_words)):
            hashes = np.fromiter(words, np.uint32)
            known = self.words.searchsorted(hashes, "right") - self.words.searchsorted(hashes)
            share = _share(len(words) - known.sum(), len(words))
            unlike[row] |= share > self.new_words if words else self.needs_words
        return unlike


def _ranges(values: Matrix, columns: IntVector) -> FloatMatrix:
    """Return three rows: each column's lowest value, its highest, and whether it has a gap."""
    ranges = np.zeros((3, len(columns)))
    for start in range(0, len(columns), 100):  # a sparse matrix may be too large to fill
        some = slice(start, start + 100)
        part = dense(values[:, columns[some]]).astype(float)
        ranges[:, some] = np.fmin.reduce(part), np.fmax.reduce(part), np.isnan(part).any(axis=0)
    return ranges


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


def _word_hashes(X: Features, cut_into_words: Callable[[str], list[str]]) -> list[set[int]]:
    """Return the hashes of each row's words, over all the text columns."""
    columns = X.items() if isinstance(X, pd.DataFrame) else ()
    texts = [cells.tolist() for _, cells in columns if cells.dtype.kind == "O"]
    rows = (cut_into_words(" ".join(row)) for row in zip(*texts, strict=True))
    return [{zlib.crc32(word.encode()) for word in words} for words in rows]


def _words(text: str) -> list[str]:
    """Return the words with no digit. An order's number is new in every row, and tells nothing."""
    return [word for word in words_of(text) if word.isalpha() or not any(map(str.isdigit, word))]


def _format_3_words(text: str) -> list[str]:
    return _FORMAT_3_WORD.findall(normalised(text))
