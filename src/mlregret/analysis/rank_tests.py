"""Tests over several data sets: Friedman's, Nemenyi's and Wilcoxon's (Demšar, JMLR 2006)."""

import math
from collections.abc import Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from scipy import stats

from mlregret.analysis.summary import Cell, average_ranks
from mlregret.core.arrays import FloatMatrix

#: Up to this many arrangements of the ranks are all counted. Of more, this many are drawn.
ARRANGEMENTS = 100_000


class Friedman(NamedTuple):
    """The test of whether any methods' ranks differ under one loss."""

    loss: str
    datasets: int  #: how many
    methods: int  #: how many
    statistic: float
    p_value: float
    critical_difference: float  #: between average ranks, at the 5% level


class Wilcoxon(NamedTuple):
    """The test of whether two methods differ under one loss. Wins are counts of data sets."""

    loss: str
    first: str
    second: str
    first_wins: int
    second_wins: int
    p_value: float
    p_holm: float  #: corrected for all the pairs under this loss


def friedman_test(cells: Sequence[Cell], loss: str) -> Friedman:
    """Test whether the methods' ranks differ. It uses the tables' ranks, so ties are the same.

    The p-value is by permutation, since chi-square is far off for a few data sets.
    """
    columns = _by_method(cells, loss).values()
    ranks = np.array([[cell.rank for cell in column] for column in columns]).T
    n, k = ranks.shape  # data sets, methods
    centred = ranks - (k + 1) / 2
    spread = (centred**2).sum()
    between = (centred.sum(axis=0) ** 2).sum()
    statistic = float((k - 1) * between / spread) if spread else 0.0
    q = stats.studentized_range.ppf(0.95, k, math.inf) / math.sqrt(2)
    return Friedman(
        loss=loss,
        datasets=n,
        methods=k,
        statistic=statistic,
        p_value=_share_as_extreme(centred),
        critical_difference=float(q * math.sqrt(k * (k + 1) / (6 * n))),
    )


def _share_as_extreme(centred: FloatMatrix) -> float:  # data sets by methods
    """Return the share of shuffles within each data set whose rank sums differ as much as ours."""
    n, k = centred.shape
    sums = centred[:1]  # by symmetry, the first need not be shuffled
    if math.factorial(k) ** (n - 1) <= ARRANGEMENTS:
        for row in centred[1:]:
            sums = (sums[:, None] + np.array(list(permutations(row)))).reshape(-1, k)
    else:
        random = np.random.default_rng(0)
        for row in centred[1:]:
            sums = sums + random.permuted(np.tile(row, (ARRANGEMENTS, 1)), axis=1)
        sums[0] = centred.sum(axis=0)  # ours is one of them, so p is never 0
    observed = (centred.sum(axis=0) ** 2).sum()
    shuffled = (sums**2).sum(axis=1)
    return float(np.mean(shuffled >= observed))


def wilcoxon_tests(cells: Sequence[Cell], loss: str) -> list[Wilcoxon]:
    """Run the two-sided signed-rank test on the mean losses of each pair of methods."""
    means = {
        name: np.array([c.mean for c in column]) for name, column in _by_method(cells, loss).items()
    }
    # Rounded, so that equal losses tie whatever order they were summed in.
    gaps = {(a, b): (means[a] - means[b]).round(12) for a, b in combinations(means, 2)}
    p_values = [float(stats.wilcoxon(gap).pvalue) if gap.any() else 1.0 for gap in gaps.values()]
    tests = []
    for (first, second), p_value, p_holm in zip(gaps, p_values, holm(p_values), strict=True):
        gap = gaps[first, second]
        test = Wilcoxon(
            loss=loss,
            first=first,
            second=second,
            first_wins=int((gap < 0).sum()),
            second_wins=int((gap > 0).sum()),
            p_value=p_value,
            p_holm=p_holm,
        )
        tests.append(test)
    return tests


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for how many there are, by Holm's method. They keep their order."""
    order = np.argsort(p_values)
    rising = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(rising, 1)[order.argsort()].tolist()


def _by_method(cells: Sequence[Cell], loss: str) -> dict[str, list[Cell]]:
    return {
        method: [cell for cell in cells if (cell.method, cell.loss) == (method, loss)]
        for method in average_ranks(cells, loss)
    }
