"""The small pieces that sentences about results are made of."""

import math
from collections.abc import Sequence

from mlregret.experiment.scores import Measure


def in_words(names: Sequence[str], conjunction: str = "and") -> str:
    """List the names as in "a, b and c"."""
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def benefit(measure: Measure) -> str:
    """Name a change for the better in this measure."""
    return "gain" if measure.is_gain else "saving"


def percent(share: float) -> str:
    """Write a share as a percentage, which is 100% only if nothing at all is lacking.

    >>> percent(0.764), percent(0.9996), percent(1.02)
    ('76%', '99.9%', '100%')
    """
    if 0.99 < share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{min(max(share, 0), 1):.0%}"


def span(low: float, high: float) -> str:
    """Write an interval to the first digit of its width, or finer if an end would show as 0."""
    sizes = [abs(size) for size in (high - low, low, high) if size]
    first_digits = [-math.floor(math.log10(size)) for size in sizes]
    digits = min(max([2, *first_digits]), 4)
    return f"{low:z.{digits}f} to {high:z.{digits}f}"
