"""Find the terms of texts, as hashes. A block of texts is handled as one array of code points.

This replaces scikit-learn's tokenisers for speed: `python -m benchmarks.libraries` times
`mlregret predict` with each. Saved models hold the hashes, so they must never change.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlregret.core.arrays import IntVector
from mlregret.learners.text.words import LETTER, SPACE, kind_of, normalised
from mlregret.learners.threads import in_threads

#: A term is a 48-bit hash, from this one up for characters and below it for words.
FIRST_CHARACTER_TERM = 1 << 47
_DROPPED_BITS = 17  # of a 64-bit hash, which leaves it below that
_ROW_BITS = 16  # a 64-bit key holds a term above its row's number, so that one sort orders both
_BLOCK_CHARACTERS = 2**17  # few enough to stay in the processor's cache
_PIECE_CHARACTERS = 2**20  # a longer text is cut up

Tally = tuple[IntVector, IntVector]  #: distinct terms in rising order, and their counts


class _Occurrences(NamedTuple):
    """Each place where a term of one kind stands in a block of texts."""

    terms: IntVector
    firsts: IntVector  #: the place of each one's first character in the joined texts
    lasts: IntVector  #: and of its last


def blocks_of(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield consecutive texts, few enough for `count_terms`. A long text is a block of its own."""
    start = 0
    size = 0
    for row, text in enumerate(texts):
        if size and size + len(text) > _BLOCK_CHARACTERS:
            yield texts[start:row]
            start = row
            size = 0
        size += len(text) + (_BLOCK_CHARACTERS >> _ROW_BITS)
    yield texts[start:]


def count_terms(texts: Sequence[str]) -> tuple[IntVector, IntVector, IntVector]:
    """Return the term, the row and the count for each term of each text, ordered by term."""
    if len(pieces := _pieces(texts)) > 1:
        of_pieces = map(count_terms, pieces)
        terms, counts = summed([(terms, counts) for terms, _rows, counts in of_pieces])
        return terms, np.zeros(len(terms), dtype=np.int32), counts
    texts = list(map(normalised, texts))
    lengths = [len(text) + 1 for text in texts]  # a text owns the space after it
    rows = np.pad(np.arange(len(texts), dtype=np.uint64).repeat(lengths), 1)
    found = _occurrences(_joined(texts))
    all_keys = np.hstack([(kind.terms << _ROW_BITS) | rows[kind.lasts] for kind in found])
    keys, counts = runs(np.sort(all_keys))
    row_mask = (1 << _ROW_BITS) - 1
    return keys >> _ROW_BITS, (keys & row_mask).astype(np.int32), counts


def spell_terms(terms: IntVector, texts: Sequence[str]) -> list[str]:
    """Return each term's characters, as they stand in one of the texts that has it."""
    index = pd.Index(terms)
    spellings = [""] * len(terms)
    is_spelt = np.zeros(len(terms), bool)

    def find(piece: Sequence[str]) -> tuple[str, list[tuple[_Occurrences, IntVector]]]:
        joined = _joined([" ".join(normalised(text).split()) for text in piece])
        return joined, [(found, index.get_indexer(found.terms)) for found in _occurrences(joined)]

    pieces = [piece for block in blocks_of(texts) for piece in _pieces(block)]
    for joined, kinds in in_threads("spelling terms", find, pieces):
        for found, columns in kinds:
            places = np.flatnonzero((columns >= 0) & ~is_spelt[columns])
            for at in places[np.unique(columns[places], return_index=True)[1]]:
                spellings[columns[at]] = joined[found.firsts[at] : found.lasts[at] + 1]
            is_spelt[columns[places]] = True
    return [spelling.replace("\n", " ") for spelling in spellings]


def runs(ordered: IntVector) -> Tally:
    """Return the distinct values of a sorted array, and how often each occurs."""
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]][: len(ordered)])
    return ordered[starts], np.diff(starts, append=len(ordered))


def summed(tallies: list[Tally]) -> Tally:
    """Add several tallies up."""
    terms, counts = map(np.concatenate, zip(*tallies, strict=True))
    terms, position = np.unique(terms, return_inverse=True)
    return terms, np.bincount(position, counts, len(terms)).astype(np.int64)


def _pieces(block: Sequence[str]) -> list[Sequence[str]]:
    """Cut a very long text up, to bound the memory. The few terms that span a cut are lost."""
    if len(block) != 1 or not block[0]:
        return [block]
    starts = range(0, len(block[0]), _PIECE_CHARACTERS)
    return [[block[0][start : start + _PIECE_CHARACTERS]] for start in starts]


def _joined(texts: Sequence[str]) -> str:
    """Join the texts, each ended by the only line break in it."""
    return " " + "".join(text.replace("\n", " ") + "\n" for text in texts) + " "


def _occurrences(joined: str) -> Iterator[_Occurrences]:
    """Yield the occurrences of words, of pairs of words, and of runs of characters."""
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    present = np.flatnonzero(np.bincount(codes))
    kinds_by_code = np.zeros(present[-1] + 1, dtype=np.int8)
    kinds_by_code[present] = list(map(kind_of, present.tolist()))
    kinds = kinds_by_code[codes]
    rows = (codes == ord("\n")).cumsum()
    codes = np.where(kinds == SPACE, ord(" "), codes).astype(np.uint64) + 1  # 0 would hash to 0
    yield from _words(codes, kinds, rows)
    yield from _characters(codes, kinds)


def _words(codes: IntVector, kinds: IntVector, rows: IntVector) -> Iterator[_Occurrences]:
    """Yield the words, then their neighbouring pairs. This is `word_spans`, for a whole block."""
    continues = (kinds == LETTER) & (np.roll(kinds, 1) == LETTER)
    visible = np.flatnonzero(kinds != SPACE)
    starts = np.flatnonzero(~continues[visible])
    lengths = np.diff(starts, append=len(visible))
    places = (np.arange(len(visible)) - starts.repeat(lengths)).astype(np.uint64)
    words = mixed(np.add.reduceat(mixed(mixed(codes[visible]) + places), starts))
    firsts = visible[starts]
    lasts = visible[starts] + lengths - 1
    yield _Occurrences(words >> _DROPPED_BITS, firsts, lasts)
    left = np.flatnonzero(rows[firsts[1:]] == rows[firsts[:-1]])
    pairs = mixed(mixed(words[left]) + words[left + 1])
    yield _Occurrences(pairs >> _DROPPED_BITS, firsts[left], lasts[left + 1])


def _characters(codes: IntVector, kinds: IntVector) -> Iterator[_Occurrences]:
    """Yield the runs of 2 to 5 characters within a word that has a space at each end."""
    visible = kinds != SPACE
    hashes = mixed(codes)
    inside = np.ones(len(codes) - 1, dtype=bool)
    for last in range(1, 5):
        hashes = mixed(hashes[:-1] + codes[last:])
        firsts = np.flatnonzero(inside if last > 1 else visible[:-1] | visible[1:])
        terms = (hashes[firsts] >> _DROPPED_BITS) | FIRST_CHARACTER_TERM
        yield _Occurrences(terms, firsts, firsts + last)
        inside = inside[:-1] & visible[last:-1]


def mixed(values: IntVector) -> IntVector:
    """Scramble the bits of 64-bit numbers."""
    odd = np.uint64(0x9E3779B97F4A7C15)
    values = values * odd
    values ^= values >> 32
    values *= odd
    return values
