"""Dates as programs write them, against the moments that they were written from."""

import numpy as np
import pandas as pd
import pytest

from mlregret import InputError, load_dataset
from mlregret.core.messages import InputWarning

MOMENTS = pd.to_datetime(["2021-09-25 13:15", "1998-03-01 01:15", "2024-05-02 00:05"])


def days(moments):
    return list((moments - pd.Timestamp(0)) / pd.Timedelta(days=1))


def read(cells, **options):
    return load_dataset(pd.DataFrame({"at": cells, "x": 1, "y": 1}), "y", **options)


@pytest.mark.parametrize(
    "form",
    [
        *("%d-%b-%y", "%d %b %y", "%d.%b.%Y", "%d. %B %Y", "%b-%d-%Y", " %B %d, %Y", "%Y-%b-%d"),
        *("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d. %m. %Y", "%m/%d/%y %H:%M", "%A, %B %d, %Y"),
        *("%d/%b/%y %I:%M %p", "%d/%b/%y %I:%M\u202f%p", "%d%b%Y:%H:%M:%S", "%a %m/%d/%y"),
        *("%a, %d %b %Y %H:%M:%S +0000", "%B %d, %Y at %I:%M%p", "%a %b %d %H:%M:%S UTC %Y"),
        "%Y-%m-%dT%H:%M:%S.000+0000",
    ],
)
def test_a_spelling_gives_its_moment_as_a_feature_and_as_a_time(form):
    moments = MOMENTS if "%M" in form else MOMENTS.normalize()
    cells = moments.strftime(form)
    parts = [days(moments), moments.month, moments.day_of_week + 1, moments.hour]
    np.testing.assert_allclose(read(cells).X[:, :4].T, parts, rtol=1e-12)
    np.testing.assert_allclose(read(cells, time="at").times, days(moments), rtol=1e-12)


def test_spellings_that_leave_no_doubt_may_be_mixed():
    cells = ["25-Sep-21", " August 4, 2017", "1st Sept 68", "1-JAN-69", "2020-02-29"]
    meant = pd.to_datetime(["2021-09-25", "2017-08-04", "2068-09-01", "1969-01-01", "2020-02-29"])
    assert read(cells).X[:, 0].tolist() == days(meant)


@pytest.mark.parametrize(
    "cells, message",
    [
        (["03/09/24", "04/09/24"], "day or the month first"),
        (["24/09/21", "24/09/22", "24/10/01"], "year may be first or last"),
        (["25-Sep-21", "31-Sep-21"], "'31-Sep-21' on line 2 is not a date"),
        (["25-Sep-21", "26-Sep-21", "1-Okt-21"], "'1-Okt-21' on line 3 is not a date"),
        (["25-Sep-21", "26-Sep-21", "Dec 31 09:15:30"], "on line 3 is not a date"),
        (["2024-12-01 9:00 AM", "2024-13-01 9:00 AM"], "on line 2 is not a date"),
        (["12/25/24", "25/12/24", "26/12/24"], "'12/25/24' on line 1 .* the month first"),
        (["25-Sep-21", "26-Sep-21", "44970"], "'44970' on line 3 .* format it as a date"),
        (["1.13.10", "1.14.10"], "no plain number"),
    ],
)
def test_a_doubtful_date_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_amounts_are_categories_only_if_their_units_differ():
    with pytest.warns(InputWarning, match="'at' has amounts in several units"):
        data = read(["90 min", "1 Season", "2 Seasons"])
    assert data.categories == {0: ("1 Season", "2 Seasons", "90 min")}
    with pytest.raises(InputError, match="no plain number"):
        read(["1 Season", "2 Seasons"])
