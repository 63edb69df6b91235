"""Find the terms of texts, as hashes. A block of texts is handled as one array of code points.

This replaces scikit-learn's tokenisers for speed: `python -m benchmarks.libraries` times
`mlregret predict` with each. Saved models hold the hashes, so they must never change.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlregret.core.arrays import IntVector

#: A term is a 48-bit hash, from this one up for characters and below it for words.
FIRST_CHARACTER_TERM = 1 << 47
_ROW_BITS = 16
_BLOCK_CHARACTERS = 2**17
_PIECE_CHARACTERS = 2**20
_SPACE, _LETTER, _SINGLE = range(3)
# Kana, and the ideographs: scripts that put no spaces between words.
_UNSPACED = (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)

Tally = tuple[IntVector, IntVector]  #: distinct terms in rising order, and their counts


class _Occurrences(NamedTuple):
    terms: IntVector
    firsts: IntVector  #: the place of each one's first character in the joined texts
    lasts: IntVector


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
        terms, counts = summed([count_terms(piece)[::2] for piece in pieces])
        return terms, np.zeros(len(terms), dtype=np.int32), counts
    texts = _normalised(texts)
    lengths = [len(text) + 1 for text in texts]  # a text owns the space after it
    rows = np.pad(np.arange(len(texts), dtype=np.uint64).repeat(lengths), 1)
    found = _occurrences(_joined(texts))
    keys, counts = runs(np.sort(np.hstack([o.terms << _ROW_BITS | rows[o.lasts] for o in found])))
    return keys >> _ROW_BITS, (keys & (1 << _ROW_BITS) - 1).astype(np.int32), counts


def spell_terms(terms: IntVector, texts: Sequence[str]) -> list[str]:
    """Return each term's characters, as they stand in one of the texts that has it."""
    index = pd.Index(terms)
    spellings = [""] * len(terms)
    is_spelt = np.zeros(len(terms), bool)
    for piece in (piece for block in blocks_of(texts) for piece in _pieces(block)):
        joined = _joined([" ".join(text.split()) for text in _normalised(piece)])
        for found in _occurrences(joined):
            columns = index.get_indexer(found.terms)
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


def _normalised(texts: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFKC", text).lower() for text in texts]


def _joined(texts: Sequence[str]) -> str:
    """Join the texts, each ended by the only line break in it."""
    return " " + "".join(text.replace("\n", " ") + "\n" for text in texts) + " "


def _occurrences(joined: str) -> Iterator[_Occurrences]:
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    present = np.flatnonzero(np.bincount(codes))
    kind_of = np.zeros(present[-1] + 1, dtype=np.int8)
    kind_of[present] = list(map(_kind, present.tolist()))
    kinds = kind_of[codes]
    rows = (codes == ord("\n")).cumsum()
    codes = np.where(kinds == _SPACE, ord(" "), codes).astype(np.uint64) + 1  # 0 would hash to 0
    yield from _words(codes, kinds, rows)
    yield from _characters(codes, kinds)


def _words(codes: IntVector, kinds: IntVector, rows: IntVector) -> Iterator[_Occurrences]:
    """Yield the words, then their neighbouring pairs. Any character but a letter is a word."""
    continues = (kinds == _LETTER) & (np.roll(kinds, 1) == _LETTER)
    visible = np.flatnonzero(kinds != _SPACE)
    starts = np.flatnonzero(~continues[visible])
    lengths = np.diff(starts, append=len(visible))
    places = (np.arange(len(visible)) - starts.repeat(lengths)).astype(np.uint64)
    words = mixed(np.add.reduceat(mixed(mixed(codes[visible]) + places), starts))
    firsts = visible[starts]
    lasts = visible[starts] + lengths - 1
    yield _Occurrences(words >> 17, firsts, lasts)
    left = np.flatnonzero(rows[firsts[1:]] == rows[firsts[:-1]])
    pairs = mixed(mixed(words[left]) + words[left + 1])
    yield _Occurrences(pairs >> 17, firsts[left], lasts[left + 1])


def _characters(codes: IntVector, kinds: IntVector) -> Iterator[_Occurrences]:
    """Yield the runs of 2 to 5 characters within a word that has a space at each end."""
    visible = kinds != _SPACE
    hashes = mixed(codes)
    inside = np.ones(len(codes) - 1, dtype=bool)
    for last in range(1, 5):
        hashes = mixed(hashes[:-1] + codes[last:])
        firsts = np.flatnonzero(inside if last > 1 else visible[:-1] | visible[1:])
        yield _Occurrences(hashes[firsts] >> 17 | 1 << 47, firsts, firsts + last)
        inside = inside[:-1] & visible[last:-1]


def mixed(values: IntVector) -> IntVector:
    """Scramble the bits of 64-bit numbers."""
    odd = np.uint64(0x9E3779B97F4A7C15)
    values = values * odd
    values ^= values >> 32
    values *= odd
    return values


@cache
def _kind(code: int) -> int:
    character = chr(code)
    if character.isspace():
        return _SPACE
    # Marks are the vowels of Indic scripts. A variation selector only styles an emoji.
    is_letter = unicodedata.category(character)[0] in "LMN" and character != "\ufe0f"
    if (is_letter or character == "_") and not any(a <= code <= b for a, b in _UNSPACED):
        return _LETTER
    return _SINGLE
