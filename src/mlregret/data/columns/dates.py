"""Cells that hold a date, perhaps with a time and a zone."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.data.columns.cells import REMEDY, BadCell

#: The features that a date gives.
DATE_PARTS = ("time", "month", "weekday", "hour")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
#: The time after a date, if it has one: "T09:30:00+01:00" or ", 9:30 PM".
_CLOCK = r"((?:T|,? +)\d\d?:\d\d[\d:.,]* ?(?:[AP]M)? ?(?:Z|UTC|GMT|[+-][\d:]+)?)?"
#: 31/12/2024 or 12.31.2024. The groups are the three numbers and the time.
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_CLOCK}", re.IGNORECASE)
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"  # 2024-12-31
#: 31 Dec 2024, or December 31, 2024.
_MONTH_NAMED = rf"(?:\d\d?[- ]{_MONTH}|{_MONTH}\.? \d\d?),?[- ]\d{{4}}"
_UNAMBIGUOUS = re.compile(f"(?:{_YEAR_FIRST}|{_MONTH_NAMED}){_CLOCK}", re.IGNORECASE)


def are_dates(texts: Sequence[str]) -> bool:
    """Tell whether most of the first cells look like dates."""
    sample = texts[:20]
    dates = [text for text in sample if _UNAMBIGUOUS.fullmatch(text) or _YEAR_LAST.fullmatch(text)]
    return 2 * len(dates) > len(sample)


def evident_day_first(texts: Sequence[str]) -> bool | None:
    """Tell whether the day comes first, by the first date that can be read in only one way."""
    for date in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        if int(date[1]) > 12:
            return True
        if int(date[2]) > 12:
            return False
    return None


def date_matrix(texts: Sequence[str], day_first: bool | None) -> FloatMatrix:
    """Return each text's `DATE_PARTS`.

    The time is in days since 1970 in UTC. The other parts follow the clock as it is written.
    """
    matrix = np.full((len(texts), len(DATE_PARTS)), np.nan)
    for row, text in enumerate(texts):
        if not text:
            continue
        try:
            date = _date(text, day_first)
        except ValueError as error:
            raise BadCell(text, f"is not a date like the others in its column{REMEDY}") from error
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
        matrix[row] = seconds / 86_400, date.month, date.isoweekday(), date.hour
    return matrix


def _date(text: str, day_first: bool | None) -> datetime:
    import pandas as pd

    if date := _YEAR_LAST.fullmatch(text):
        first, second, year, clock = date.groups(default="")
        if day_first is None and int(first) != int(second):
            why = "is a date with the day or the month first; write dates as 2024-12-31"
            raise BadCell(text, f"{why}, or name the column under `nominal=` or `ignore=`")
        day = first if day_first else second
        month = second if day_first else first
        text = f"{year}-{month:0>2}-{day:0>2}{clock}"
    elif not _UNAMBIGUOUS.fullmatch(text):
        raise ValueError(text)
    return pd.Timestamp(text).to_pydatetime(warn=False)
