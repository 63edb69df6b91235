"""The terms of texts, as hashes. All texts of a block are handled as one array of code points.

The hashes are a saved model's vocabulary, so changing one changes that stored format.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

#: A term is a 48-bit hash, from this one up for characters and below it for words.
FIRST_CHARACTER_TERM = 1 << 47
_ROW_BITS = 16
_BLOCK_CHARACTERS = 2**17
_PIECE_CHARACTERS = 2**20
_LONGEST_CHARACTER_TERM = 5
_ODD = np.uint64(0x9E3779B97F4A7C15)
_SPACE, _LETTER, _SINGLE = range(3)
# Kana, and the ideographs: scripts that put no spaces between words.
_UNSPACED = (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)


def blocks_of(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Consecutive texts, few enough for `count_terms`. A long text is a block of its own."""
    start, size = 0, 0
    for row, text in enumerate(texts):
        if size and size + len(text) > _BLOCK_CHARACTERS:
            yield texts[start:row]
            start, size = row, 0
        size += len(text) + (_BLOCK_CHARACTERS >> _ROW_BITS)
    yield texts[start:]


def count_terms(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair of a term and a text that has it: the term, the row and the count, by term."""
    if len(texts) == 1 and len(texts[0]) > _PIECE_CHARACTERS:
        # To bound the memory. The few terms that span a cut are lost.
        starts = range(0, len(texts[0]), _PIECE_CHARACTERS)
        pieces = [count_terms([texts[0][start : start + _PIECE_CHARACTERS]]) for start in starts]
        terms, counts = summed([(terms, counts) for terms, _, counts in pieces])
        return terms, np.zeros(len(terms), dtype=np.int32), counts
    keys = _keys([unicodedata.normalize("NFKC", text).lower() for text in texts])
    keys.sort()
    keys, counts = runs(keys)
    return keys >> _ROW_BITS, (keys & (1 << _ROW_BITS) - 1).astype(np.int32), counts


def runs(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of a sorted array, and how often each occurs."""
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]][: len(ordered)])
    return ordered[starts], np.diff(starts, append=len(ordered))


def summed(tallies: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """One tally of terms and counts from several."""
    terms, counts = map(np.concatenate, zip(*tallies, strict=True))
    terms, position = np.unique(terms, return_inverse=True)
    return terms, np.bincount(position, counts, len(terms)).astype(np.int64)


def _keys(texts: list[str]) -> np.ndarray:
    """One key for each occurrence of a term: the term in the high bits, the row in the low."""
    joined = " ".join(["", *texts, " "])
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    present = np.flatnonzero(np.bincount(codes))
    kind_of = np.zeros(present[-1] + 1, dtype=np.int8)
    kind_of[present] = list(map(_kind, present.tolist()))
    kinds = kind_of[codes]
    codes = np.where(kinds == _SPACE, ord(" "), codes).astype(np.uint64) + 1  # 0 would hash to 0
    # A text owns the space after it.
    lengths = [len(text) + 1 for text in texts]
    rows = np.pad(np.arange(len(texts), dtype=np.uint64).repeat(lengths), 1)
    keys = []
    for mark, found in (
        (0, _words(codes, kinds, rows)),
        (1 << 63, _characters(codes, kinds, rows)),
    ):
        keys += [hashes >> _ROW_BITS + 1 << _ROW_BITS | own | mark for hashes, own in found]
    return np.concatenate(keys)


def _words(codes: np.ndarray, kinds: np.ndarray, rows: np.ndarray) -> Iterator[tuple]:
    """Tokens and pairs of neighbours. A token is a run of letters, or any other character."""
    continues = (kinds == _LETTER) & (np.roll(kinds, 1) == _LETTER)
    visible = kinds != _SPACE
    starts = np.flatnonzero(~continues[visible])
    codes, rows = codes[visible], rows[visible][starts]
    places = np.arange(len(codes)) - starts.repeat(np.diff(starts, append=len(codes)))
    tokens = _mixed(np.add.reduceat(_mixed(_mixed(codes) + places.astype(np.uint64)), starts))
    yield tokens, rows
    same_text = rows[1:] == rows[:-1]
    yield _mixed(_mixed(tokens[:-1]) + tokens[1:])[same_text], rows[1:][same_text]


def _characters(codes: np.ndarray, kinds: np.ndarray, rows: np.ndarray) -> Iterator[tuple]:
    """Runs of 2 to 5 characters within a word that has a space at each end."""
    visible = kinds != _SPACE
    hashes, inside = _mixed(codes), np.ones(len(codes) - 1, dtype=bool)
    for last in range(1, _LONGEST_CHARACTER_TERM):
        hashes = _mixed(hashes[:-1] + codes[last:])
        kept = inside if last > 1 else visible[:-1] | visible[1:]
        yield hashes[kept], rows[1 : len(kept) + 1][kept]
        inside = inside[:-1] & visible[last:-1]


def _mixed(values: np.ndarray) -> np.ndarray:
    values = values * _ODD
    values ^= values >> 32
    values *= _ODD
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
