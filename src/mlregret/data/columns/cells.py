"""What the cells of a table's column mean: numbers, truth values or categories."""

import math
import re
from collections.abc import Iterable, Sequence

from mlregret.data.names import folded

#: In lower case, what stands for a missing value in any column, and in one of numbers.
_MISSING = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}
MISSING_NUMBER = _MISSING | {"none", "-", "."}
_TRUTH_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_TRUTH_LETTERS = {"t": 1.0, "y": 1.0, "f": 0.0, "n": 0.0}
#: In label columns only: as features, these stay the categories that saved models know.
_EXCEL_WORDS = {
    "wahr": 1.0,
    "falsch": 0.0,
    "vrai": 1.0,
    "faux": 0.0,
    "verdadero": 1.0,
    "falso": 0.0,
}
#: What may stand between thousands, besides a point or a comma: 1 234, or the Swiss 1'234.
_SPACES = " \u00a0\u202f'’"
#: 1,234 or 1.234: a decimal, or a thousand and more.
_EITHER_WAY = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
#: How dates, times and amounts begin: 12:30, 5 kg, $-3, (20), or Jan 5, 2024.
_DECORATED_NUMBER = re.compile(r"[('=\"]*[+\-−]?[$€£¥]? ?[+\-−]?\d|[A-Za-z]{3,9}\.? \d+, \d{4}")
#: A number and a word, which is its unit.
_AMOUNT = re.compile(r"\d[\d.,]* ([^\W\d_]+)")
#: 0, 1 or -1 as a label, perhaps with zeros after a decimal mark: 1.0 or 0,00.
_TRUTH_NUMBER = re.compile(r"(0|[+-]?1)([.,]0+)?")
#: 1, 1.0 or 1,50. With three decimals it might be thousands, and with more digits inexact.
_SHORT_NUMBER = re.compile(r"-?\d{1,15}([.,]\d{1,2})?")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
#: Ends the message about a cell that does not fit its column.
REMEDY = "; correct it, or name the column under `nominal=`, `text=` or `ignore=`"


class BadCell(Exception):
    """A cell's text, and what is wrong with it. The table adds the place."""


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    """Match a number such as -1,234.5e3, with this decimal mark and this one between thousands."""
    thousands = rf"(?:[{group}]\d{{3}})+|(?:[{_SPACES}]\d{{3}})+"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{thousands})|\d+)"
    number = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+\-−]?(?:{number}|inf|infinity)", re.IGNORECASE)


#: By decimal mark: what a number looks like, and how to respell it for `float`.
_NUMBER = {".": _number_pattern(mark=".", group=","), ",": _number_pattern(mark=",", group=".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def number(text: str, mark: str) -> float | None:
    """Read a number that has this decimal mark. Return None for any other text."""
    return float(text.translate(_TO_PYTHON[mark])) if _NUMBER[mark].fullmatch(text) else None


def is_number(text: str) -> bool:
    """Tell whether the text is a number, with either decimal mark."""
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def truth_value(text: str) -> float | None:
    """Read a label such as 1, 1.0, yes or F as 0, 1 or -1. Return None for any other text."""
    word = text.strip().lower().replace("−", "-")
    if digit := _TRUTH_NUMBER.fullmatch(word):
        return float(digit[1])
    return (_TRUTH_WORDS | _TRUTH_LETTERS | _EXCEL_WORDS).get(word)


def possible_marks(text: str) -> tuple[str, ...]:
    """Return each decimal mark that suits a number, or none if it makes no difference."""
    if "." not in text and "," not in text:
        return ()
    return tuple(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text))


def evident_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the first number that can be read in only one way."""
    return next((marks[0] for marks in map(possible_marks, cells) if len(marks) == 1), None)


def numbers(
    texts: Sequence[str], mark: str | None, usual_mark: str | None, either_mark: bool = False
) -> list[float]:
    """Read cells that must be numbers, with NaN for a missing one.

    `mark` is the file's decimal mark if known. `usual_mark` is one that its format implies.
    With `either_mark`, a number that only the other mark suits is read with that one.
    """
    meanings = _meanings(texts, mark, usual_mark)
    if either_mark:
        for text in _without_meaning(meanings):
            meanings[text] = number(text, evident_mark([text]) or ".")
    if others := _without_meaning(meanings):
        raise BadCell(others[0], "is not a number, which this column must hold")
    return [meanings.get(text, math.nan) for text in texts]  # type: ignore[misc]


def numbers_or_none(
    texts: Sequence[str], mark: str | None, usual_mark: str | None
) -> list[float] | None:
    """Read the cells as numbers, or return None if they are categories. Refuse any others."""
    meanings = _meanings(texts, mark, usual_mark)
    others = _without_meaning(meanings)
    if not others:
        return [meanings.get(text, math.nan) for text in texts]  # type: ignore[misc]
    if len(others) < len(meanings):
        raise BadCell(others[0], f"is not a number like the others in its column{REMEDY}")
    decorated = list(filter(_DECORATED_NUMBER.match, others))
    if 2 * len(decorated) > len(others) and not have_several_units(others):
        why = f"looks like a date or an amount, but is no plain number{REMEDY}"
        raise BadCell(decorated[0], why)
    _check_one_spelling_each(present(texts))
    return None


def have_several_units(texts: Sequence[str]) -> bool:
    """Tell whether most cells are amounts that have no common scale, as 90 min and 2 seasons."""
    amounts = list(filter(None, map(_AMOUNT.fullmatch, texts)))
    units = {amount[1].lower().removesuffix("s") for amount in amounts}
    return len(units) > 1 and 2 * len(amounts) > len(texts)


def _check_one_spelling_each(categories: Iterable[str]) -> None:
    first_spelling: dict[str, str] = {}
    for text in categories:
        first = first_spelling.setdefault(folded(text).rstrip("."), text)
        if first != text:
            raise BadCell(text, f"differs from {first!r} only in case or typography{REMEDY}")


def present(texts: Iterable[str]) -> list[str]:
    """Return the distinct texts that do not stand for a missing value."""
    distinct = dict.fromkeys(texts)
    values = [text for text in distinct if not is_missing(text)]
    if values and "NA" in distinct and all(re.fullmatch("[A-Z]{2}", text) for text in values):
        values.append("NA")  # among two-letter codes, it is one of them
    return values


def is_missing(text: str) -> bool:
    """Tell whether a text stands for a missing value, whatever else is in its column."""
    return text.lower() in _MISSING


def are_codes(texts: Iterable[str]) -> bool:
    """Tell whether some strings, such as 01, would lose their leading zeros as numbers."""
    return any(re.fullmatch(r"0\d+", text) for text in texts)


def category_order(values: Iterable[str]) -> tuple[str, ...]:
    """Sort categories alphabetically, whatever their case."""
    return tuple(sorted(values, key=lambda text: (folded(text), text)))


def value_order(values: Iterable[str]) -> list[str]:
    """Sort the numbers by value, and put the other texts after them."""

    def key(text: str) -> tuple[float, str]:
        value = float(text) if _PLAIN_NUMBER.fullmatch(text) else math.inf
        return value, text

    return sorted(values, key=key)


def positions_among(texts: Sequence[str], categories: Sequence[str]) -> list[float]:
    """Find each text's category, or NaN, though resaving changed its case or made 1.0 of 1."""
    exact = {category: position for position, category in enumerate(categories)}
    if all(text in exact or not text for text in texts):
        return [exact.get(text, math.nan) for text in texts]
    loose: dict[str | float, float] = {}
    for position, key in enumerate(map(loosely, categories)):
        loose[key] = math.nan if key in loose else position  # NaN if two categories share it
    return [exact[text] if text in exact else loose.get(loosely(text), math.nan) for text in texts]


def loosely(text: str) -> str | float:
    """Return a key that is the same for all spellings of one word or number."""
    word = folded(text).rstrip(".")
    if _SHORT_NUMBER.fullmatch(word):
        return float(word.replace(",", "."))
    return _TRUTH_WORDS.get(word, word)


def _meanings(
    texts: Sequence[str], mark: str | None, usual_mark: str | None
) -> dict[str, float | None]:
    """Return the number that each distinct, filled cell stands for, or None if it is no number."""
    filled = [text for text in dict.fromkeys(texts) if text.lower() not in MISSING_NUMBER]
    if mark is None:
        for text in filter(_EITHER_WAY.fullmatch, filled):
            if not usual_mark or usual_mark not in text:
                raise BadCell(
                    text, "may be a decimal or thousands; give `decimal='.'` or `decimal=','`"
                )
    meanings = {text: number(text, mark or usual_mark or ".") for text in filled}
    others = _without_meaning(meanings)
    numbers_are_binary = set(meanings.values()) <= {None, 0, 1}
    if numbers_are_binary and all(text.lower() in _TRUTH_WORDS for text in others):
        meanings.update({text: _TRUTH_WORDS[text.lower()] for text in others})
    return meanings


def _without_meaning(meanings: dict[str, float | None]) -> list[str]:
    return [text for text, meaning in meanings.items() if meaning is None]
