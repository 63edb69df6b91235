"""Means, standard errors and ranks."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from mlregret.experiment.scores import BAYES, Scores


class Cell(NamedTuple):
    dataset: str
    method: str
    loss: str
    mean: float
    standard_error: float
    rank: float  #: among the fitted methods; NaN for Bayes


def ranks(values: Sequence[float]) -> list[float]:
    """Rank the values at four decimals, from 1 for the lowest. Ties share their mean rank."""
    printed = [round(value, 4) for value in values]
    return [sum(other < v for other in printed) + (printed.count(v) + 1) / 2 for v in printed]


def summarise(results: Iterable[Scores]) -> list[Cell]:
    cells = []
    for scores in results:
        for loss in scores.losses:
            means = [scores.mean(method, loss) for method in scores.methods]
            for method, mean, rank in zip(scores.methods, means, ranks(means), strict=True):
                error = scores.standard_error({method: 1}, loss)
                cells.append(Cell(scores.dataset, method, loss, mean, error, rank))
            if scores.has(BAYES, loss):
                cells.append(
                    Cell(scores.dataset, BAYES, loss, scores.mean(BAYES, loss), 0, math.nan)
                )
    return cells


def average_ranks(cells: Sequence[Cell], loss: str) -> dict[str, float]:
    ranked = [cell for cell in cells if cell.loss == loss and cell.method != BAYES]
    methods = dict.fromkeys(cell.method for cell in ranked)
    return {name: fmean(cell.rank for cell in ranked if cell.method == name) for name in methods}
