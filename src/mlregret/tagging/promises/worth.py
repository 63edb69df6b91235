"""What trials that are not independent are worth in independent ones.

The trials of one *unit* are taken to be right or wrong together, which is the worst case. How far
the units of one *group* are is estimated.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.stats import norm, t

from mlregret.core.arrays import BoolVector, FloatVector, IntVector

#: So many mistakes are imagined besides the real ones, each shared by its whole group. Where there
#: are few real ones to learn from, groups then count as wholly alike.
_IMAGINED_MISTAKES = 3


class Alikeness(NamedTuple):
    """How alike the outcomes of one group's units are."""

    correlation: float  #: between the outcomes in two units of a group
    #: Korn and Graubard's discount for having estimated that from few groups: 1 if they are many.
    discount: float

    @classmethod
    def of(cls, is_right: BoolVector, units: IntVector, groups: IntVector) -> Self:
        """Estimate it from some trials' outcomes, with the unit and the group of each."""
        ones = np.ones(len(units))
        pairs = _squared_sums(ones, groups) - _squared_sums(ones, units)
        if not pairs:
            return cls(correlation=1, discount=1)
        share = is_right.mean()
        surprises = is_right - share
        products = _squared_sums(surprises, groups) - _squared_sums(surprises, units)
        imagined = _IMAGINED_MISTAKES * pairs / len(units)
        correlation = (products + imagined) / (share * (1 - share) * pairs + imagined)
        freedom = max(len(units) ** 2 / _squared_sums(ones, groups) - 1, 0.1)
        discount = (norm.ppf(0.95) / t.ppf(0.95, freedom)) ** 2
        return cls(float(np.clip(correlation, 0, 1)), float(discount))

    def worth(self, units: IntVector, groups: IntVector) -> FloatVector:
        """Return what the first 1, 2, ... trials are worth, by Kish's formula."""
        squares = np.arange(1.0, len(units) + 1) ** 2
        within_units = _pairs_so_far(units)
        within_groups = _pairs_so_far(groups)
        alike = within_units + self.correlation * (within_groups - within_units)
        return np.maximum(self.discount * squares / alike, squares / within_groups)


def _squared_sums(values: FloatVector, parts: IntVector) -> float:
    return float((pd.Series(values).groupby(parts).sum() ** 2).sum())


def _pairs_so_far(parts: IntVector) -> IntVector:
    """Count, among the first 1, 2, ... trials, the ordered pairs that are of one part."""
    earlier = pd.Series(parts).groupby(parts).cumcount().to_numpy()
    return (2 * earlier + 1).cumsum()
