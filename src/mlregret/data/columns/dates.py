"""Cells that hold a date, perhaps with a time and a zone."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.data.columns.cells import REMEDY, BadCell

DATE_PARTS = ("time", "month", "weekday", "hour")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CLOCK = r"((?:T|,? +)\d\d?:\d\d[\d:.,]* ?(?:[AP]M)? ?(?:Z|UTC|GMT|[+-][\d:]+)?)?"
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_CLOCK}", re.IGNORECASE)
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_MONTH_NAMED = rf"(?:\d\d?[- ]{_MONTH}|{_MONTH}\.? \d\d?),?[- ]\d{{4}}"
_UNAMBIGUOUS = re.compile(f"(?:{_YEAR_FIRST}|{_MONTH_NAMED}){_CLOCK}", re.IGNORECASE)


def are_dates(texts: Sequence[str]) -> bool:
    """Tell whether most of the first cells look like dates."""
    found = [bool(_UNAMBIGUOUS.fullmatch(t) or _YEAR_LAST.fullmatch(t)) for t in texts[:20]]
    return 2 * sum(found) > len(found)


def evident_day_first(texts: Sequence[str]) -> bool | None:
    """Tell whether the day comes first, by the first date that can be read in only one way."""
    for date in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        if max(int(date[1]), int(date[2])) > 12:
            return int(date[1]) > 12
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
        if day_first is None and int(date[1]) != int(date[2]):
            why = "is a date with the day or the month first; write dates as 2024-12-31"
            raise BadCell(text, f"{why}, or name the column under `nominal=` or `ignore=`")
        day, month = date.group(1, 2) if day_first else date.group(2, 1)
        text = f"{date[3]}-{month:0>2}-{day:0>2}{date[4] or ''}"
    elif not _UNAMBIGUOUS.fullmatch(text):
        raise ValueError(text)
    return pd.Timestamp(text).to_pydatetime(warn=False)
