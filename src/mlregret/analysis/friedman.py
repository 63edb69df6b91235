"""Friedman's test on ranks, and Nemenyi's critical difference (Demšar, JMLR 2006)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scipy import stats

from mlregret.analysis.summary import Cell, average_ranks


class Friedman(NamedTuple):
    loss: str
    datasets: int
    methods: int
    statistic: float
    p_value: float
    critical_difference: float  #: between average ranks, at the 5% level


def friedman_test(cells: Sequence[Cell], loss: str) -> Friedman:
    """From ranks, not losses, so that ties are those of the tables. Corrected for ties."""
    ranks = [cell.rank for cell in cells if cell.loss == loss]
    averages = average_ranks(cells, loss).values()
    k = len(averages)
    n, middle = len(ranks) // k, (k + 1) / 2
    spread = sum((rank - middle) ** 2 for rank in ranks)
    between = n**2 * sum((average - middle) ** 2 for average in averages)
    statistic = (k - 1) * between / spread if spread else 0.0
    q = stats.studentized_range.ppf(0.95, k, math.inf) / math.sqrt(2)
    difference = float(q * math.sqrt(k * (k + 1) / (6 * n)))
    return Friedman(loss, n, k, statistic, float(stats.chi2.sf(statistic, k - 1)), difference)
