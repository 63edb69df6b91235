"""Columns that only tell when a row came, such as a date of creation or a ticket's number.

Every later row lies beyond their range. A model that leans on one gives all those rows the labels
of the last training rows, and is sure of it. So the joint model leaves such columns out.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import norm, rankdata

from mlregret.core.arrays import Features, FloatVector, LabelMatrix
from mlregret.core.messages import warn
from mlregret.data.columns.guessing import is_id
from mlregret.data.names import listing

_FEWEST_ROWS = 20
_SAMPLE = 20_000  # rows, evenly spaced, that are looked at
_FOLLOWS_ORDER = 0.95  # the least correlation of a column with the rows' order
_TIME_NAME = re.compile(r"(?i)created|opened|added|submitted|received|time_?stamp|epoch")
#: In days, how long the rows must span before a date's part tells more than when they came.
_LEAST_SPANS = {"month": 730, "weekday": 56, "hour": 8}


def rising_columns(
    X: Features, Y: LabelMatrix, names: Sequence[str], nominal: Sequence[int]
) -> list[int]:
    """Return the positions of the columns to leave out, and warn of them."""
    if not names or sparse.issparse(X) or len(Y) < _FEWEST_ROWS:
        return []
    step = 1 + len(Y) // _SAMPLE
    sample = pd.DataFrame(X).iloc[::step]
    position_of = {name: position for position, name in enumerate(names)}
    rising: dict[str, list[int]] = {}
    for position, (name, (_, cells)) in enumerate(zip(names, sample.items(), strict=False)):
        if position in nominal or cells.dtype.kind not in "iuf" or cells.count() < _FEWEST_ROWS:
            continue
        is_filled = cells.notna().to_numpy()
        values = cells[is_filled].to_numpy(float)
        if not name.endswith("[time]"):
            if _counts_rows(name, values):
                rising[name] = [position]
        elif _follows_order(rankdata(values)) or not _tells_of(values, Y[::step][is_filled]):
            date = name.removesuffix("[time]")
            short = [part for part, days in _LEAST_SPANS.items() if np.ptp(values) < days]
            parts = [f"{date}[{part}]" for part in ("time", *short)]
            rising[date] = [position_of[part] for part in parts if part in position_of]
    left_out = sorted(position for own in rising.values() for position in own)
    if len(left_out) == len(names):
        return []
    if rising:
        warn(
            f"joint leaves out the value of {listing(list(rising))}, which seems to tell only when "
            "a row came. To judge the model on later rows, name such a column under `time=`"
        )
    return left_out


def _counts_rows(name: str, values: FloatVector) -> bool:
    """Tell whether numbers are an ID, or rise steadily down the rows as a counter or clock does."""
    if _TIME_NAME.search(name) and _follows_order(rankdata(values)):
        return True
    if (values % 1).any() or len(np.unique(values)) < 0.9 * len(values):
        return False
    return is_id(name, values, is_nominal=False) or _follows_order(values, least=0.99)


def _follows_order(values: FloatVector, least: float = _FOLLOWS_ORDER) -> bool:
    """Tell whether the values rise down the rows, or fall, as they do with the newest first."""
    if not np.ptp(values):
        return False
    return bool(abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) >= least)


def _tells_of(values: FloatVector, Y: LabelMatrix) -> bool:
    """Tell whether any label is more common in some tenth of the values than chance explains."""
    tenths = (rankdata(values, "min") - 1) * 10 // len(values)
    by_tenth = pd.DataFrame(Y, dtype=float).groupby(tenths)
    rates = np.nan_to_num(pd.DataFrame(Y, dtype=float).mean())
    expected = by_tenth.count().to_numpy() * rates
    errors = np.sqrt(expected * (1 - rates) + 1)  # the 1 keeps a rare label's few rows in check
    return bool(
        (abs(by_tenth.sum().to_numpy() - expected) / errors).max() > norm.isf(0.005 / errors.size)
    )
