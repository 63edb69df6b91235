"""Cells that hold a date, perhaps with a time and a zone.

Patterns find the year, month and day, since a general parser guesses their order cell by cell,
and a century by today's date. pandas reads the time.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.data.columns.cells import REMEDY, BadCell, is_number

#: The features that a date gives.
DATE_PARTS = ("time", "month", "weekday", "hour")
_MONTH_NAMES = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTH_NUMBER = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split("|"), 1)}
#: A year of two digits is from this one on, as for `strptime`.
_EARLIEST_SHORT_YEAR = 1969

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = rf"(?P<month>{_MONTH_NAMES})"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_GAP = r"[-/., ]{1,2}"
_TIME = r"\d\d?:\d\d[\d:.,]*\s?(?:[AP]\.?M\.?)? ?(?:Z|UTC|GMT|[+-][\d:]+)?"
#: The time after a date, if it has one: "T09:30:00+01:00" or ", 9:30 PM".
_CLOCK = rf"(?:(?:T|(?<=\d{{4}}):|,? +(?:at )?)(?P<time>{_TIME}))?"
#: 31/12/2024 or 12-31-24, in which either number may be the day. 1.2.10 is rather a version.
_EITHER_ORDER = re.compile(
    rf"{_WEEKDAY}(?!(?:\d\.\d\d?|\d\d\.\d)\.\d\d$)"
    rf"(?P<first>\d\d?)(?:[-/]|\. ?)(?P<second>\d\d?)(?:[-/]|\. ?){_YEAR}{_CLOCK}",
    re.IGNORECASE,
)
_ONE_ORDER = [
    re.compile(_WEEKDAY + pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.]{_DAY}{_CLOCK}",  # 2024-12-31
        rf"{_DAY}(?:{_GAP})?{_MONTH}(?:{_GAP})?{_YEAR}{_CLOCK}",  # 31-Dec-24 or 31DEC2024
        rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}{_CLOCK}",  # December 31, 2024
        rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}{_CLOCK}",  # 2024-Dec-31
        rf"{_MONTH} +{_DAY} (?P<time>{_TIME}) (?P<year>\d{{4}})",  # Dec 31 09:30:00 UTC 2024
    )
]
_WRITE_PLAINLY = "write dates as 2024-12-31, or name the column under `nominal=` or `ignore=`"


def are_dates(texts: Sequence[str]) -> bool:
    """Tell whether most of the first cells look like dates."""
    sample = texts[:20]
    dates = [text for text in sample if _EITHER_ORDER.fullmatch(text) or _in_one_order(text)]
    return 2 * len(dates) > len(sample)


def possible_orders(text: str) -> tuple[bool, ...]:
    """Return each value of `day_first` that suits a date, or none if it makes no difference."""
    found = _EITHER_ORDER.fullmatch(text)
    if not found:
        return ()
    first = int(found["first"])
    second = int(found["second"])
    if first == second or min(first, second) > 12:
        return ()
    if max(first, second) > 12:
        return (first > 12,)
    return (True, False)


def check_year_is_last(texts: Sequence[str]) -> None:
    """Refuse dates such as 24/09/21 if the first number varies less than the last, like a year."""
    dates = list(filter(None, map(_EITHER_ORDER.fullmatch, texts)))
    firsts = {int(found["first"]) for found in dates}
    lasts = {int(found["year"]) for found in dates}
    may_be_year_first = all(int(found["second"]) <= 12 for found in dates)
    if may_be_year_first and len(firsts) < len(lasts) and lasts <= set(range(1, 32)):
        raise BadCell(dates[0][0], f"is a date whose year may be first or last; {_WRITE_PLAINLY}")


def date_matrix(texts: Sequence[str], day_first: bool | None) -> FloatMatrix:
    """Return each text's `DATE_PARTS`. `day_first` is for those that can be read in two ways.

    The time is in days since 1970 in UTC. The other parts follow the clock as it is written.
    """
    matrix = np.full((len(texts), len(DATE_PARTS)), np.nan)
    for row, text in enumerate(texts):
        if not text:
            continue
        try:
            moment = _moment(text, day_first)
        except ValueError as error:
            raise BadCell(text, f"is not a date like the others in its column{REMEDY}") from error
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        matrix[row] = seconds / 86_400, moment.month, moment.isoweekday(), moment.hour
    return matrix


def _in_one_order(text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(text) for pattern in _ONE_ORDER)), None)


def _moment(text: str, day_first: bool | None) -> datetime:
    import pandas as pd

    if found := _in_one_order(text):
        day = int(found["day"])
        month = _MONTH_NUMBER.get(found["month"][:3].lower()) or int(found["month"])
    elif found := _EITHER_ORDER.fullmatch(text):
        orders = possible_orders(text)
        if len(orders) == 1:
            day_first = orders[0]
        elif orders and day_first is None:
            raise BadCell(text, f"is a date with the day or the month first; {_WRITE_PLAINLY}")
        day = int(found["first" if day_first else "second"])
        month = int(found["second" if day_first else "first"])
    elif is_number(text):
        raise BadCell(text, "is not a date but a number; in a spreadsheet, format it as a date")
    else:
        raise ValueError(text)
    year = int(found["year"])
    if len(found["year"]) == 2:
        year = _EARLIEST_SHORT_YEAR + (year - _EARLIEST_SHORT_YEAR) % 100
    spelling = f"{date(year, month, day)} {found['time'] or '00:00'}"
    return pd.Timestamp(spelling).to_pydatetime(warn=False)
