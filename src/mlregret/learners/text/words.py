"""The one definition of a word, for any script.

A word is a run of letters, digits and marks. Any other visible character is a word by itself: an
emoji, a punctuation mark, or a kana or ideograph, since those scripts have no spaces. Saved models
hold hashes of words, so this definition must never change.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

#: The kinds of character: one that parts words, one that runs on, and one that stands alone.
SPACE, LETTER, SINGLE = range(3)
#: The first and last code points of the kana, and of each block of ideographs.
_UNSPACED = (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)
_EMOJI_STYLE = "\ufe0f"  # a mark by its category, but it only styles the emoji before it
#: A word, in a text whose characters have been replaced by their kinds.
_WORD_OF_KINDS = re.compile(f"{chr(LETTER)}+|{chr(SINGLE)}")
_ASCII_WORD = re.compile(r"\w+")


@cache
def kind_of(code: int) -> int:
    """Return the kind of the character that has this code point."""
    character = chr(code)
    if character.isspace():
        return SPACE
    if character == _EMOJI_STYLE or any(first <= code <= last for first, last in _UNSPACED):
        return SINGLE
    # Marks are the vowels of Indic scripts.
    is_letter = unicodedata.category(character)[0] in "LMN" or character == "_"
    return LETTER if is_letter else SINGLE


def normalised(text: str) -> str:
    """Remove the differences in case and typography that should not make another word."""
    return unicodedata.normalize("NFKC", text).lower()


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each word of the text starts and ends."""
    kinds = bytes(map(kind_of, map(ord, text))).decode()
    return (word.span() for word in _WORD_OF_KINDS.finditer(kinds))


def words_of(text: str) -> list[str]:
    """Return the text's normalised words that have letters or digits, in order.

    >>> words_of("Where is MY order?"), words_of("मेरा पैसा"), words_of("退款 😀")
    (['where', 'is', 'my', 'order'], ['मेरा', 'पैसा'], ['退', '款'])
    """
    text = normalised(text)
    if text.isascii():  # the same words, several times sooner
        words = _ASCII_WORD.findall(text)
    else:
        words = [text[start:end] for start, end in word_spans(text)]
    return [word for word in words if word[0].isalnum() or len(word) > 1]
