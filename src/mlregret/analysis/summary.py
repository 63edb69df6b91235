"""Means, standard errors and ranks."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from mlregret.experiment.scores import BAYES, Scores


class Cell(NamedTuple):
    """One method's mean loss on one data set: a cell of a table of results."""

    dataset: str
    method: str
    loss: str
    mean: float
    standard_error: float
    rank: float  #: among the fitted methods; NaN for Bayes

    @property
    def key(self) -> tuple[str, str, str]:
        """Return the data set, method and loss, which tell this cell from the others."""
        return self.dataset, self.method, self.loss


def ranks(values: Sequence[float]) -> list[float]:
    """Rank the values at four decimals, from 1 for the lowest. Ties share their mean rank."""
    printed = [round(value, 4) for value in values]
    result = []
    for value in printed:
        lower = sum(other < value for other in printed)
        tied = printed.count(value)
        result.append(lower + (tied + 1) / 2)
    return result


def summarise(results: Iterable[Scores]) -> list[Cell]:
    """Return a cell for each data set, loss and method, and for each Bayes risk that is known."""
    cells = []
    for scores in results:
        for loss in scores.losses:
            means = [scores.mean(method, loss) for method in scores.methods]
            for method, mean, rank in zip(scores.methods, means, ranks(means), strict=True):
                error = scores.standard_error({method: 1}, loss)
                cells.append(Cell(scores.dataset, method, loss, mean, error, rank))
            if scores.has(BAYES, loss):
                risk = scores.mean(BAYES, loss)
                cell = Cell(scores.dataset, BAYES, loss, risk, standard_error=0, rank=math.nan)
                cells.append(cell)
    return cells


def average_ranks(cells: Sequence[Cell], loss: str) -> dict[str, float]:
    """Return each fitted method's rank under the loss, averaged over the data sets."""
    ranked = [cell for cell in cells if cell.loss == loss and cell.method != BAYES]
    methods = dict.fromkeys(cell.method for cell in ranked)
    return {name: fmean(cell.rank for cell in ranked if cell.method == name) for name in methods}
