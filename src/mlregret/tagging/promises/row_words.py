"""The words of each row, as far as they tell whether it is like other rows."""

import re
import unicodedata
import zlib
from functools import cache
from typing import NamedTuple

import pandas as pd

from mlregret.core.arrays import Features
from mlregret.learners.text.words import normalised, words_of

#: A word as format 3 had it, which cut Indic words at their vowels. Its models keep it.
_FORMAT_3_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_PART_OF = {"HIRAGANA": "CJK", "KATAKANA": "CJK"}  # Japanese mixes the three


class RowWords(NamedTuple):
    """A row's words, over all its text columns. Those with a digit, such as IDs, do not count."""

    hashes: set[int]
    length: int  #: with repeats
    script: str  #: the one that most of them begin in, such as "LATIN"; "" if there are none


def row_words(X: Features, as_format_3: bool = False) -> list[RowWords]:
    """Return each row's words, or nothing if the rows have no text column."""
    columns = X.items() if isinstance(X, pd.DataFrame) else ()
    texts = [cells.tolist() for _, cells in columns if cells.dtype.kind == "O"]
    return [_words(" ".join(row), as_format_3) for row in zip(*texts, strict=True)]


def _words(text: str, as_format_3: bool) -> RowWords:
    if as_format_3:
        words = _FORMAT_3_WORD.findall(normalised(text))
    else:
        words = [word for word in words_of(text) if word.isalpha() or not _has_digit(word)]
    hashes = {zlib.crc32(word.encode(errors="replace")) for word in words}
    scripts = [_script(word[0]) for word in words]
    return RowWords(hashes, len(words), max(dict.fromkeys(scripts), key=scripts.count, default=""))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


@cache
def _script(letter: str) -> str:
    first_word = unicodedata.name(letter, "").partition(" ")[0]
    return _PART_OF.get(first_word, first_word)
