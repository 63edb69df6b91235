"""Whether a share reaches its promised level: held, broken, or not yet decided."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import beta

from mlregret.core.arrays import BoolVector, FloatArray, IntVector
from mlregret.tagging.promises.worth import Alikeness

_TAIL = 0.025  # on each side of a 95% interval
_MOST_TRIALS = 1e6  # a share that so many would not tell from the level is at the level


def interval(
    shares: FloatArray | float, trials: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return Clopper and Pearson's 95% interval for a share of so many independent trials."""
    right = np.multiply(shares, trials)
    wrong = np.multiply(np.subtract(1, shares), trials)
    low = np.where(right == 0, 0, beta.ppf(_TAIL, right, wrong + 1))
    high = np.where(wrong == 0, 1, beta.ppf(1 - _TAIL, right + 1, wrong))
    return low, high


class Share(NamedTuple):
    """The share of some trials that were right, with its 95% interval."""

    level: float
    low: float
    high: float
    trials: int
    worth: float  #: in independent trials

    @classmethod
    def of(cls, is_right: BoolVector, rows: IntVector, groups: IntVector) -> Self | None:
        """Sum up the trials, given each one's row and group. Return None if there are none."""
        if not len(is_right):
            return None
        level = float(is_right.mean())
        worth = float(Alikeness.of(is_right, rows, groups).worth(rows, groups)[-1])
        low, high = interval(level, worth)
        return cls(level, float(low), float(high), len(is_right), worth)

    def verdict(self, promised: float) -> str:
        """Return "held" or "broken" if the whole interval says so, and otherwise "undecided"."""
        if self.low >= promised:
            return "held"
        return "broken" if self.high < promised else "undecided"

    def more_rows_needed(self, promised: float, rows: int) -> int | None:
        """Return how many rows beyond these `rows` would decide, were the share to stay as it is.

        Return None if it is too near the promised level for any sample to.
        """
        worths = np.geomspace(self.worth, max(_MOST_TRIALS, self.worth), 2000)
        low, high = interval(self.level, worths)
        decides = (low >= promised) | (high < promised)
        if not decides.any():
            return None
        return math.ceil(rows * (worths[decides.argmax()] / self.worth - 1))
