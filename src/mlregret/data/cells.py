"""What the cells of a CSV column mean: numbers, truth values or categories."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from mlregret.data.table import Column, folded

_MISSING = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_MISSING_NUMBER = _MISSING | {"none", "-", "."}
_TRUTH_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_TRUTH_LETTERS = {"t": 1.0, "y": 1.0, "f": 0.0, "n": 0.0}
_SPACES = " \u00a0\u202f'’"
#: 1,234 or 1.234: a decimal, or a thousand and more.
_EITHER_WAY = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
#: Dates, times, money, percentages and amounts with a unit.
_DECORATED_NUMBER = re.compile(r"[('=\"]*[+\-−]?[$€£¥]? ?[+\-−]?\d|[A-Za-z]{3,9}\.? \d+, \d{4}")


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+|\d+)"
    number = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+\-−]?(?:{number}|inf|infinity)", re.IGNORECASE)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def number(text: str, mark: str) -> float | None:
    return float(text.translate(_TO_PYTHON[mark])) if _NUMBER[mark].fullmatch(text) else None


def truth_value(text: str) -> float | None:
    """0 or 1 for the ways in which people write a label."""
    word = text.strip().lower()
    if re.fullmatch(r"[01]([.,]0+)?", word):
        return float(word[0])
    return (_TRUTH_WORDS | _TRUTH_LETTERS).get(word)


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first number that can be read in only one way."""
    for text in cells:
        if "." in text or "," in text:
            marks = [mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text)]
            if len(marks) == 1:
                return marks[0]
    return None


def read_text(name: str, cells: Sequence[str]) -> tuple[Column, np.ndarray]:
    """Every distinct text as a category; only a blank or ? is missing."""
    return _categories(name, cells, set(cells) - {"", "?"})


def read_feature(
    name: str, cells: Sequence[str], lines: Sequence[int], mark: str | None, usual_mark: str | None
) -> tuple[Column, np.ndarray]:
    """Numbers or categories, or a column whose `problem` says why it is neither.

    `mark` is the file's decimal mark if known. `usual_mark` is one that its separator implies.
    """
    distinct = dict.fromkeys(cells)
    present = [text for text in distinct if text.lower() not in _MISSING_NUMBER]

    def refused(text: str, why: str) -> tuple[Column, np.ndarray]:
        problem = f"{text[:40]!r} on line {lines[cells.index(text)]} {why}"
        return Column(name, problem=problem), np.zeros(len(cells))

    if mark is None:
        for text in filter(_EITHER_WAY.fullmatch, present):
            if not usual_mark or usual_mark not in text:
                return refused(text, "may be a decimal or thousands; give --decimal . or ,")
    meanings = {text: number(text, mark or ".") for text in present}
    others = [text for text in present if meanings[text] is None]
    if all(text.lower() in _TRUTH_WORDS for text in others) and (
        not others or set(meanings.values()) <= {None, 0, 1}
    ):
        meanings.update({text: _TRUTH_WORDS[text.lower()] for text in others})
        return Column(name), np.array([meanings.get(text, math.nan) for text in cells])

    remedy = "; correct it, or name the column under --nominal or --ignore"
    if len(others) < len(present):
        return refused(others[0], f"is not a number like the others in its column{remedy}")
    decorated = list(filter(_DECORATED_NUMBER.match, others))
    if 2 * len(decorated) > len(others):
        return refused(
            decorated[0], f"looks like a date or an amount, but is no plain number{remedy}"
        )
    values = [text for text in distinct if text.lower() not in _MISSING]
    if "NA" in distinct and all(re.fullmatch("[A-Z]{2}", text) for text in values):
        values.append("NA")  # among two-letter codes, it is one of them
    spelling: dict[str, str] = {}
    for text in values:
        if (first := spelling.setdefault(folded(text).rstrip("."), text)) != text:
            return refused(text, f"differs from {first!r} only in case or typography{remedy}")
    return _categories(name, cells, values)


def category_order(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(values, key=lambda text: (folded(text), text)))


def _categories(
    name: str, cells: Sequence[str], values: Iterable[str]
) -> tuple[Column, np.ndarray]:
    categories = category_order(values)
    positions = {text: position for position, text in enumerate(categories)}
    return Column(name, categories), np.array([positions.get(text, math.nan) for text in cells])
