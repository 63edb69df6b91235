"""TF-IDF features of words and characters."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import IntVector
from mlregret.core.errors import InputError
from mlregret.learners.saving.stored import stored
from mlregret.learners.text.terms import (
    FIRST_CHARACTER_TERM,
    Tally,
    blocks_of,
    count_terms,
    runs,
    spell_terms,
    summed,
)
from mlregret.learners.threads import in_threads

#: While counting, the rarest terms are forgotten once there are more than this many.
_MAX_COUNTED_TERMS = 2**22


@stored("text_features", "terms_", "idf_", "new_idf_", "spellings_")
class TextFeatures(TransformerMixin, BaseEstimator):
    """Sublinear TF-IDF of word 1-2-grams and of character 2-5-grams within words.

    Text is NFKC-normalised and put in lower case. Each punctuation mark, emoji, kana and Chinese
    character is a word. A row has length 1, shared equally between words and characters.

    Parameters
    ----------
    min_rows : int
        A term is kept if this many training rows have it.
    max_terms : int
        Of more terms, those in the most rows are kept.

    Attributes
    ----------
    terms_ : each column's hash, in rising order
    idf_ : each column's weight
    new_idf_ : the weight, in a row's length, of a term that has no column
    spellings_ : each column's words or characters, one column a line

    Examples
    --------
    >>> features = TextFeatures().fit(["so good", "so bad"])
    >>> X = features.transform(["So?", ""])
    >>> X.shape, (X * X).sum(axis=1).round().tolist()
    ((2, 8), [1.0, 0.0])
    >>> sorted(features.get_feature_names_out(["note"]))[:3]
    ['note:so', 'note~ s', 'note~ so']
    """

    def __init__(self, min_rows: int = 2, max_terms: int = 2**18) -> None:
        self.min_rows = min_rows
        self.max_terms = max_terms

    def fit(self, X: Iterable[object], y: object = None) -> Self:
        """Choose the terms, and weigh each by how rare it is."""
        texts = as_texts(X)
        tallies = []
        for tally in in_threads("counting terms", _tally, list(blocks_of(texts))):
            tallies.append(tally)
            if sum(len(terms) for terms, _ in tallies) > 2 * _MAX_COUNTED_TERMS:
                tallies = [_commonest(*summed(tallies), _MAX_COUNTED_TERMS)]
        terms, rows = summed(tallies)
        kept = rows >= self.min_rows
        terms, rows = _commonest(terms[kept], rows[kept], self.max_terms)
        if not len(terms):
            # Learners refuse a matrix with no column.
            terms = np.zeros(1, dtype=np.uint64)
            rows = np.zeros(1, dtype=int)
        self.terms_ = terms
        self.spellings_ = "\n".join(spell_terms(terms, texts))
        self.idf_ = (np.log((1 + len(texts)) / (1 + rows)) + 1).astype(np.float32)
        # A training row's own terms, if kept, count in its length. So must a new row's, or it
        # would be longer in the terms that they share, and a model would be too sure of it.
        self.new_idf_ = float(self.idf_.max()) if self.min_rows == 1 else 0.0
        return self

    def transform(self, X: Iterable[object]) -> sparse.csr_array:
        """Return a row of weighted terms for each text."""
        check_is_fitted(self)
        parts = in_threads("weighing terms", self._weighted, list(blocks_of(as_texts(X))))
        first, *others = parts
        return sparse.vstack([first, *others], format="csr") if others else first

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        check_shape(self.idf_, len(self.terms_))

    def get_feature_names_out(self, input_features: Sequence[str] = ("text",)) -> list[str]:
        """Name each column, as `text:two words` or, for a run of characters, as `text~word`."""
        marks = np.where(self.terms_ < FIRST_CHARACTER_TERM, ":", "~")
        pairs = zip(marks, self.spellings_.split("\n"), strict=True)
        return [f"{input_features[0]}{mark}{spelling}" for mark, spelling in pairs]

    def _weighted(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return the TF-IDF rows of one block of texts."""
        terms, rows, counts = count_terms(texts)
        distinct, repeats = runs(terms)
        columns = self.terms_.searchsorted(distinct).clip(max=len(self.terms_) - 1).astype(np.int32)
        is_known = (self.terms_[columns] == distinct).repeat(repeats)
        columns = columns.repeat(repeats)
        values = (1 + np.log(counts)) * np.where(is_known, self.idf_[columns], self.new_idf_)
        # The entries are ordered by term, so the words' come before the characters'.
        word_entries = terms.searchsorted(np.uint64(FIRST_CHARACTER_TERM))
        parts = slice(word_entries), slice(word_entries, None)
        squares = np.array([np.bincount(rows[p], values[p] ** 2, len(texts)) for p in parts])
        lengths = np.sqrt(squares * (squares > 0).sum(axis=0))
        for part, length in zip(parts, lengths, strict=True):
            np.divide(values[part], length[rows[part]], out=values[part], where=is_known[part])
        cells = rows[is_known], columns[is_known]
        shape = len(texts), len(self.terms_)
        return sparse.csr_array((values[is_known].astype(np.float32), cells), shape=shape)


def as_texts(X: Iterable[object]) -> list[str]:
    """Return a column's cells as strings. A missing one is empty."""
    if isinstance(X, str) or getattr(X, "ndim", 1) != 1:
        raise InputError("TextFeatures takes one text per row: a list, or a single column")
    cells = X.tolist() if hasattr(X, "tolist") else X
    return [x if isinstance(x, str) else "" if pd.isna(x) else str(x) for x in cells]


def _tally(texts: Sequence[str]) -> Tally:
    """Count the texts that have each term."""
    return runs(count_terms(texts)[0])


def _commonest(terms: IntVector, rows: IntVector, limit: int) -> Tally:
    # Ties go by the hash's low bits, which favour neither words nor characters.
    kept = np.sort(np.lexsort((terms.astype(np.uint32), -rows))[:limit])
    return terms[kept], rows[kept]
