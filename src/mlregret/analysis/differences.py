"""Paired differences between methods, with 95% intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

from mlregret.experiment.scores import Scores


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def paired_difference(results: Sequence[Scores], weights: dict[str, float], loss: str) -> Interval:
    """The weighted sum of the methods' losses, averaged over these data sets.

    The interval reflects the sampling of instances, or of synthetic samples. The data sets
    themselves are taken as given.
    """
    estimate = fmean(
        sum(weight * scores.mean(method, loss) for method, weight in weights.items())
        for scores in results
    )
    error = math.hypot(*(scores.standard_error(weights, loss) for scores in results)) / len(results)
    quantile = NormalDist().inv_cdf(0.975)
    if results[0].synthetic:
        from scipy.special import stdtrit

        quantile = float(stdtrit(results[0].folds * results[0].repeats - 1, 0.975))
    return Interval(estimate, estimate - quantile * error, estimate + quantile * error)


def best_methods(scores: Scores, loss: str) -> list[str]:
    """The method of least loss, then those that cannot be told from it."""
    best, *others = sorted(scores.methods, key=lambda method: scores.mean(method, loss))
    differences = {
        other: paired_difference([scores], {other: 1, best: -1}, loss) for other in others
    }
    return [best, *(other for other in others if differences[other].low <= 0)]
