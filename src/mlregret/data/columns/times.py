"""The column that says when each row came, and the order that it gives the rows."""

import numpy as np

from mlregret.core.arrays import FloatVector, IntVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say
from mlregret.data.columns import cells
from mlregret.data.columns.conventions import learn_order
from mlregret.data.columns.dates import are_dates, date_matrix
from mlregret.data.table import Table

#: The share of the rows that stands in for the future.
_LATEST_SHARE = 1 / 3


def holds_dates(table: Table, column: str) -> bool:
    """Tell whether the column has dates, as opposed to numbers."""
    [position] = table.positions([column], "time")
    return are_dates(cells.present(table.cells(position)[0][:1000]))


def read_times(table: Table, column: str, day_first: dict[str, bool]) -> FloatVector:
    """Return each row's number, or its date in days since 1970. An empty cell is NaN.

    `day_first` is as in a layout. If it lacks the column, what these dates show is added to it.
    """
    [position] = table.positions([column], "time")
    written, codes = table.cells(position)
    filled = set(cells.present(written))
    texts = [text if text in filled else "" for text in written]
    with table.locating_bad_cells(position):
        if holds_dates(table, column):
            return date_matrix(texts, learn_order(table, position, day_first))[codes, 0]
        if others := [text for text in texts if text and not cells.is_number(text)]:
            raise cells.BadCell(others[0], "is no date and no number, as `time=` needs")
        mark = table.mark or cells.evident_mark(texts)
        return np.array(cells.numbers(texts, mark, table.usual_mark))[codes]


def time_order(times: FloatVector) -> IntVector:
    """Return the rows' positions from the earliest to the latest. Those with no time come first."""
    return np.argsort(np.nan_to_num(times, nan=-np.inf), kind="stable")


def earlier_and_latest(times: FloatVector, groups: IntVector | None) -> tuple[IntVector, IntVector]:
    """Split the rows, in order of time, into about two thirds and the third that came last.

    Rows of one time stay together. A group that has an earlier row has none among the latest.
    """
    order = time_order(times)
    ordered = np.nan_to_num(times[order], nan=-np.inf)
    starts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if not len(starts):
        raise InputError("`time=` names a column with only one value, which orders nothing")
    start = starts[abs(starts - (1 - _LATEST_SHARE) * len(order)).argmin()]
    earlier = order[:start]
    latest = order[start:]
    if groups is not None and (is_known := np.isin(groups[latest], groups[earlier])).any():
        remedy = "if the same groups will recur in real use, leave out `group=`"
        if is_known.all():
            raise InputError(f"every one of the latest rows has a group that came before; {remedy}")
        say(
            f"{is_known.sum():,} of the latest {len(latest):,} rows have a group that came before, "
            f"and are not used to judge the model; {remedy}"
        )
        latest = latest[~is_known]
    return earlier, latest
