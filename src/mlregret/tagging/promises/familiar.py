"""What the training rows were like, so that a row unlike them can be sent to review."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import (
    BoolVector,
    Categories,
    Features,
    FloatMatrix,
    FloatVector,
    IntMatrix,
    IntVector,
    Matrix,
)
from mlregret.core.sparsity import dense
from mlregret.data.dataset import Dataset
from mlregret.learners.saving.stored import stored
from mlregret.tagging.promises.row_words import RowWords, row_words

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
    "is_shared",
    "longest",
    "scripts",
    "evidence",
)
class Familiar(NamedTuple):
    """The training rows' ranges, categories and words. Format 3 has the first eight, in order."""

    columns: IntVector  #: those that are checked, and are not text
    limits: FloatMatrix  #: their lowest and highest usual values, as two rows
    has_gaps: BoolVector  #: whether a missing value is usual in each of them
    closed: IntVector  #: the nominal columns in which a new category is unusual
    unused: IntMatrix  #: pairs of such a column and a declared category that no row had
    words: IntVector  #: hashes, in rising order
    new_words: float  #: the largest usual share of a row's words that are not among these
    needs_words: bool  #: whether a row with no word is unusual
    has_format_3_words: bool = False
    is_shared: BoolVector | None = None  #: whether each of the `words` was in several groups
    longest: float = math.inf  #: the most words that are usual
    scripts: tuple[str, ...] = ()  #: those in which rows are usually written; none for any
    evidence: tuple[int, ...] = ()  #: another model's columns, if it is unusual for all to be 0

    @classmethod
    def of(cls, data: Dataset, ignored: Sequence[int] = (), evidence: Sequence[int] = ()) -> Self:
        """Describe the training rows, apart from the columns that the model `ignored`."""
        values = numbers_of(data.X)
        filled = np.ravel((values != 0).sum(axis=0))
        filled[list(ignored)] = 0
        columns = np.argsort(-filled, kind="stable")[:_MOST_COLUMNS]
        columns = columns[filled[columns] >= _FEWEST_VALUES]
        low, high, has_gaps = _ranges(values, columns)
        margin = np.where(high > low, high - low, np.inf)
        margin[np.isin(columns, list(data.categories))] = np.inf
        # The model has found that this date matters, and cannot know what a later one means.
        is_date = np.array([data.feature_names[c].endswith("[time]") for c in columns], bool)
        closed, unused = _closed_columns(values, data.categories)
        # In the other nominal columns a new category is usual, and it is read as a gap.
        is_open = np.isin(columns, list(data.categories.keys() - {*closed}))

        rows = row_words(data.X)
        words, is_shared = _vocabulary(rows, data.groups)
        worded = [row for row in rows if row.length]
        new_shares = _new_shares(worded, words[is_shared])
        scripts = Counter(row.script for row in worded)
        lengths = [row.length for row in worded]
        return cls(
            columns=columns,
            limits=np.array([low - margin, np.where(is_date, high, high + margin)]),
            has_gaps=(has_gaps > 0) | is_open,
            closed=closed,
            unused=unused,
            words=words,
            new_words=max(float(np.quantile(new_shares, 1 - _RARE)), _NEW_WORDS) if worded else 1.0,
            needs_words=len(worded) > (1 - _RARE) * len(rows),
            is_shared=is_shared,
            longest=2 * float(np.quantile(lengths, 1 - _RARE / 2)) if worded else math.inf,
            scripts=tuple(sorted(name for name in scripts if scripts[name] > _RARE * len(worded))),
            evidence=tuple(evidence) if _are_all_zero(values, evidence).mean() <= _RARE else (),
        )

    def oddities(
        self, X: Features, unseen: dict[int, BoolVector], names: Sequence[str]
    ) -> dict[str, BoolVector]:
        """Mark the unusual rows, by what is unusual about them.

        `unseen` marks, by column, categories that were read as gaps. `names` are the features'.
        """
        values = numbers_of(X)
        checked = dense(values[:, self.columns])
        is_far_out = (checked < self.limits[0]) | (checked > self.limits[1])
        is_odd_gap = np.isnan(checked) & ~self.has_gaps
        found = {}
        for place in np.flatnonzero(is_far_out.any(axis=0)):
            found[f"'{names[self.columns[place]]}' is out of range"] = is_far_out[:, place]
        for place in np.flatnonzero(is_odd_gap.any(axis=0)):
            column = self.columns[place]
            found[f"'{names[column]}' is missing"] = is_odd_gap[:, place] & ~unseen.get(
                column, np.False_
            )
        for column in self.closed.tolist():
            is_new = unseen.get(column, np.zeros(len(checked), bool))
            if len(declared := self.unused[self.unused[:, 0] == column, 1]):
                is_new = is_new | np.isin(dense(values[:, [column]]).ravel(), declared)
            found[f"'{names[column]}' has a new category"] = is_new
        found["the evidence columns are all 0"] = _are_all_zero(values, self.evidence)
        if rows := self.row_words(X):
            found |= self._odd_texts(rows)
        return {what: marks for what, marks in found.items() if marks.any()}

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        check_shape(self.limits, 2, len(self.columns))
        check_shape(self.has_gaps, len(self.columns))
        check_shape(self.is_shared, len(self.words))

    def row_words(self, X: Features) -> list[RowWords]:
        """Return each row's words, cut as this model's vocabulary was."""
        return row_words(X, as_format_3=self.has_format_3_words)

    def new_shares(self, rows: list[RowWords], were_trained_on: bool = False) -> FloatVector:
        """Return the share of each row's words that no training row of another group has."""
        return _new_shares(rows, self.words[self.is_shared] if were_trained_on else self.words)

    def _odd_texts(self, rows: list[RowWords]) -> dict[str, BoolVector]:
        lengths = np.array([row.length for row in rows])
        is_foreign = ~np.isin([row.script for row in rows], ["", *self.scripts])
        return {
            "many words are new": self.new_shares(rows) > self.new_words,
            "there is no word": (lengths == 0) & self.needs_words,
            "the text is very long": lengths > self.longest,
            "the text is in another script": is_foreign & bool(self.scripts),
        }


def numbers_of(X: Features) -> Matrix:
    """Return the features as numbers, with 0 for text."""
    if not isinstance(X, pd.DataFrame):
        return X
    zeros = np.zeros(len(X))
    return np.column_stack([zeros if cells.dtype.kind == "O" else cells for _, cells in X.items()])


def _are_all_zero(values: Matrix, columns: Sequence[int]) -> BoolVector:
    if not columns:
        return np.zeros(values.shape[0], bool)
    return (dense(values[:, list(columns)]) == 0).all(axis=1)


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


def _vocabulary(rows: list[RowWords], groups: IntVector | None) -> tuple[IntVector, BoolVector]:
    """Return the commonest words' hashes in rising order, and whether several groups have each."""
    by_group: dict[int, set[int]] = {}
    for group, row in zip(range(len(rows)) if groups is None else groups, rows, strict=False):
        by_group.setdefault(group, set()).update(row.hashes)
    counts = Counter(word for words in by_group.values() for word in words)
    words = sorted(word for word, _ in counts.most_common(_MOST_WORDS))
    return np.array(words, np.uint32), np.array([counts[word] > 1 for word in words], bool)


def _new_shares(rows: list[RowWords], known: IntVector) -> FloatVector:
    """Return the share of each row's distinct words that are not among the `known`, which rise."""
    sizes = np.array([len(row.hashes) for row in rows], int)
    hashes = np.fromiter((word for row in rows for word in row.hashes), np.uint32)
    is_new = known.searchsorted(hashes, "right") == known.searchsorted(hashes)
    new = np.bincount(np.arange(len(rows)).repeat(sizes), is_new, len(rows))
    return new / (sizes + 1)  # so that one new word alone does not count as much as ten
