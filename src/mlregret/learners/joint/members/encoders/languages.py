"""Which encoder to suggest for some texts, and whether the chosen one can read them."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from mlregret.core.messages import warn
from mlregret.learners.joint.members.encoders.text_encoder import TextEncoder

ENGLISH_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_SAMPLED_TEXTS = 500
_SAMPLED_CHARACTERS = 300  # of each text
_FOREIGN_SHARE = 0.02  # of the letters; English has far fewer that are not ASCII
_UNKNOWN_SHARE = 0.1  # of the tokens, from which on the user is warned
_OTHER_SCRIPT_SHARE = 0.2  # of the letters, from which on it matters how they are read
#: Tokens per letter at which an encoder is spelling words out, as it knows none of them.
_SPELLING_RATE = 0.9
#: A Chinese, Japanese or Korean character counts as so many letters, as it may well need a token.
_LETTERS_IN_A_SYLLABLE = 1.5
_WORD_CHARACTERS = 20  # some scripts have no spaces, and an encoder reads only so many tokens


def suggested_encoder(texts: Sequence[str]) -> str:
    """Return a small encoder for English, or a multilingual one if many letters are not English.

    >>> suggested_encoder(["the room was cold"]) == ENGLISH_ENCODER
    True
    >>> suggested_encoder(["房间很冷"]) == MULTILINGUAL_ENCODER
    True
    """
    letters = _letters(_sample(texts))
    foreign = sum(not letter.isascii() for letter in letters)
    return MULTILINGUAL_ENCODER if foreign > _FOREIGN_SHARE * len(letters) else ENGLISH_ENCODER


def warn_if_illegible(encoder: TextEncoder, texts: Sequence[str]) -> None:
    """Warn if the encoder lacks many of the texts' tokens, or the words of their script."""
    sample = encoder.readable(_sample(texts))
    if (unknown := _unknown_share(encoder, sample)) >= _UNKNOWN_SHARE:
        problem = f"does not know {unknown:.0%} of their tokens"
    elif _tokens_per_letter_of_other_scripts(encoder, sample) >= _SPELLING_RATE:
        problem = "knows hardly a word in their script"
    else:
        return
    advice = f"Try a multilingual one, such as `encoder={MULTILINGUAL_ENCODER}`"
    if MULTILINGUAL_ENCODER.partition("/")[2] in encoder.name:
        advice = "Try one that was made for their language"
    warn(f"the encoder {encoder.name} cannot read these texts well: it {problem}. {advice}")


def _sample(texts: Sequence[str]) -> list[str]:
    """Return the beginnings of some texts, from all parts of the file."""
    rows = np.random.default_rng(0).permutation(len(texts))[:_SAMPLED_TEXTS]
    return [texts[row][:_SAMPLED_CHARACTERS] for row in rows]


def _letters(texts: Sequence[str]) -> list[str]:
    # NFKC turns styled and full-width Latin letters into plain ones.
    return [sign for sign in unicodedata.normalize("NFKC", " ".join(texts)) if sign.isalpha()]


def _own_tokens(encoder: TextEncoder, texts: Sequence[str]) -> tuple[int, int]:
    """Count the texts' tokens and the unknown ones, without the marks for each start and end."""
    marks, *rows = encoder.tokens(["", *texts])
    unknown = encoder.unknown_token()
    unknown_tokens = 0
    if unknown is not None:
        unknown_tokens = sum(row.count(unknown) - marks.count(unknown) for row in rows)
    tokens = sum(len(row) - len(marks) for row in rows)
    return tokens, unknown_tokens


def _unknown_share(encoder: TextEncoder, texts: Sequence[str]) -> float:
    tokens, unknown = _own_tokens(encoder, texts)
    return unknown / max(tokens, 1)


def _tokens_per_letter_of_other_scripts(encoder: TextEncoder, texts: Sequence[str]) -> float:
    """Return that rate for the words that are not in Latin letters, or 0 if there are few."""
    in_other_scripts = "".join(sign if _is_other_script(sign) else " " for sign in " ".join(texts))
    words = [word[:_WORD_CHARACTERS] for word in in_other_scripts.split()]
    if len(_letters([in_other_scripts])) <= _OTHER_SCRIPT_SHARE * len(_letters(texts)):
        return 0.0
    is_wide = [unicodedata.east_asian_width(letter) == "W" for letter in _letters(words)]
    letters = np.where(is_wide, _LETTERS_IN_A_SYLLABLE, 1).sum()
    tokens, _ = _own_tokens(encoder, words)
    return tokens / max(letters, 1)


def _is_other_script(sign: str) -> bool:
    """Tell a letter or vowel sign of any script but the Latin."""
    is_in_word = unicodedata.category(sign)[0] in "LM"
    return is_in_word and not unicodedata.name(sign, "").startswith(("LATIN", "COMBINING"))
