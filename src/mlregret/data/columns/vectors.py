"""Cells that hold a vector, as JSON, Python, NumPy, PyTorch or R prints it."""

import re
from collections.abc import Sequence

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.data.columns.cells import REMEDY, BadCell

#: [1 2], {1,2}, array([1, 2]) or (1, 2).
#: A tuple needs its space, since (1,234) is a negative amount.
_VECTOR = re.compile(r"(?:\[.*\]|\{.*\}|(?:array|tensor|c)\(.*\)|\(.*, .*\))", re.DOTALL)
#: What is printed around the numbers, such as "array(", "np.float32(" and "dtype=float32".
_WRAPPING = re.compile(r"dtype=[\w.]+|[a-z][\w.]{0,20}\(")
_PUNCTUATION = str.maketrans("[]{}(),", "       ")
#: The words that a vector may hold, as `float` reads them.
_WORDS = {"null": "nan", "none": "nan", "na": "nan", "true": "1", "false": "0"}


def vector_width(texts: Sequence[str]) -> int:
    """Return the length of the first vector if most of the first cells hold one, or else 0."""
    sample = [text for text in texts[:20] if text != "[]"]
    vectors = list(filter(None, map(_numbers, sample)))
    return len(vectors[0]) if 2 * len(vectors) > len(sample) else 0


def vector_matrix(texts: Sequence[str], width: int) -> FloatMatrix:
    """Return a row of `width` numbers for each text. An empty one is missing."""
    matrix = np.full((len(texts), width), np.nan)
    for row, text in enumerate(texts):
        if text in ("", "[]"):
            continue
        if "..." in text:
            raise BadCell(text, "was cut short when it was printed; save the whole vectors")
        if len(numbers := _numbers(text)) != width:
            raise BadCell(text, f"is not a vector of {width} numbers like the others{REMEDY}")
        matrix[row] = numbers
    return matrix


def _numbers(text: str) -> list[float]:
    """Return a vector's numbers, or none if the text is no vector."""
    if not _VECTOR.fullmatch(text):
        return []
    bare = _WRAPPING.sub("", text) if "(" in text else text
    words = bare.lower().translate(_PUNCTUATION).split()
    try:
        return [float(_WORDS.get(word, word)) for word in words if word != "..."]
    except ValueError:
        return []
