"""Short pieces of words, by which a label's name is recognised in a text, in any script.

Saved models hold the pieces' hashes, so they must never change.
"""

from collections.abc import Sequence

import numpy as np

from mlregret.core.arrays import IntVector
from mlregret.learners.text.terms import mixed
from mlregret.learners.text.words import LETTER, SINGLE, SPACE, kind_of, normalised


def pieces_of(texts: Sequence[str]) -> tuple[IntVector, IntVector]:
    """Return the hash of each piece of each text, and the number of the text that it stands in.

    A piece is a run of four characters within a word that has a space at each end, or a word of one
    character. Each kana and ideograph is such a word, and two of them in a row are a piece too.

    >>> [len(pieces_of([text])[0]) for text in ("Wi-Fi", "wifi", "vitamin_C", "退款", "?!")]
    [2, 3, 7, 3, 0]
    """
    texts = [normalised(text) for text in texts]
    joined = f" {' '.join(texts)}  "
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    present = np.flatnonzero(np.bincount(codes))
    kinds_by_code = np.zeros(present[-1] + 1, np.int8)
    kinds_by_code[present] = list(map(_kind_in_names, present.tolist()))
    kinds = kinds_by_code[codes]

    # Each of these marks the second character of a piece, or its only one.
    is_letter = kinds == LETTER
    is_single = kinds == SINGLE
    starts_pair_of_letters = is_letter & np.roll(is_letter, -1)
    is_lone_letter = is_letter & ~np.roll(is_letter, 1) & ~np.roll(is_letter, -1)
    runs = np.flatnonzero(starts_pair_of_letters)
    lone = np.flatnonzero(is_lone_letter | is_single)
    pairs = np.flatnonzero(is_single & np.roll(is_single, -1))

    letters = np.where(is_letter, codes, ord(" "))
    hashes = [
        _hashed([letters[runs + step] for step in (-1, 0, 1, 2)]),
        _hashed([codes[lone]]),
        _hashed([codes[pairs], codes[pairs + 1]]),
    ]
    text_of_place = np.arange(len(texts)).repeat([len(text) + 1 for text in texts])
    return np.concatenate(hashes), text_of_place[np.r_[runs, lone, pairs]]


def _kind_in_names(code: int) -> int:
    """Return a character's kind, where punctuation and the underscore only part words."""
    kind = kind_of(code)
    is_punctuation = kind == SINGLE and not chr(code).isalnum()
    return SPACE if is_punctuation or chr(code) == "_" else kind


def _hashed(characters: list[IntVector]) -> IntVector:
    hashes: IntVector = np.zeros(len(characters[0]), np.uint64)
    for codes in characters:
        hashes = mixed(hashes + codes)
    return hashes
