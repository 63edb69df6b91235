"""Training on the earlier rows and testing on the latest, as `fit` does to make its promises."""

import numpy as np

from mlregret.core.arrays import FloatVector, IntVector
from mlregret.data.columns.times import earlier_and_latest
from mlregret.experiment.prepared import TimeSplit

#: More blocks would be more like their neighbours, and fewer would show too little of the spread.
BLOCKS = 12


def split_by_time(times: FloatVector, groups: IntVector | None) -> TimeSplit:
    """Split rows that have these times, and cut the latest into blocks that part no group."""
    earlier, latest = earlier_and_latest(times, groups)
    units = latest if groups is None else groups[latest]
    _, first_rows, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    # The rows are lined up with each group's together, where its first one stood.
    starts = first_rows[unit_of_row]
    rows_before = np.sort(starts).searchsorted(starts)
    blocks = np.full(len(times), -1)
    blocks[latest] = rows_before * BLOCKS // len(latest)
    return TimeSplit(earlier, latest, blocks)
