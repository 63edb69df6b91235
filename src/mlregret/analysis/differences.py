"""Paired differences between methods, with intervals."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import NormalDist, fmean
from typing import NamedTuple

from mlregret.experiment.sampling_error import CROSS_VALIDATION_FACTOR
from mlregret.experiment.scores import Scores

LEVEL = 0.05
CONSTANT = "constant"
#: Two routes to the same prediction differ by rounding, which is no evidence however steady.
ROUNDING = 1e-7


class Interval(NamedTuple):
    """An estimate, with the ends of its confidence interval."""

    estimate: float
    low: float
    high: float


class Difference(NamedTuple):
    """The loss of `first` less that of `second`, with its 95% interval."""

    dataset: str
    loss: str
    first: str
    second: str
    difference: float
    low: float
    high: float


class Best(NamedTuple):
    """A method that no other is shown to beat, on one data set under one loss."""

    dataset: str
    loss: str
    method: str


def interval(estimate: float, error: float, scores: Scores, level: float = LEVEL) -> Interval:
    """Return the interval around an estimate that misses the truth with probability `level`."""
    freedom = max(scores.folds * scores.repeats - 1, 1) if scores.synthetic else scores.freedom
    quantile = NormalDist().inv_cdf(1 - level / 2)
    if freedom:
        from scipy.special import stdtrit

        quantile = float(stdtrit(freedom, 1 - level / 2))
    return Interval(estimate, estimate - quantile * error, estimate + quantile * error)


def paired_difference(results: Sequence[Scores], weights: dict[str, float], loss: str) -> Interval:
    """Return the weighted sum of the methods' losses, averaged over these data sets.

    The interval reflects the sampling of rows, of groups, or of synthetic samples. The data sets
    themselves are taken as given.
    """
    estimate = fmean(
        sum(weight * scores.mean(method, loss) for method, weight in weights.items())
        for scores in results
    )
    error = math.hypot(*(scores.standard_error(weights, loss) for scores in results)) / len(results)
    with_least_freedom = min(results, key=lambda scores: scores.freedom or math.inf)
    return interval(estimate, error, with_least_freedom)


def all_differences(scores: Scores) -> Iterator[Difference]:
    """Yield the paired difference of each pair of methods under each loss."""
    for loss in scores.losses:
        for first, second in combinations(scores.methods, 2):
            difference, low, high = paired_difference([scores], {first: 1, second: -1}, loss)
            yield Difference(scores.dataset, loss, first, second, difference, low, high)


def best_methods(scores: Scores, loss: str) -> list[str]:
    """Return the methods that no other is shown to beat, lowest loss first.

    The winner is known only afterwards, so any pair might have been the one compared. All pairs
    therefore share the 5% (Bonferroni), which bounds the chance of dropping any of equal methods.
    """
    ordered = sorted(scores.methods, key=lambda method: scores.mean(method, loss))
    beaten = set()
    widening = fold_widening(scores)
    for better, worse in combinations(ordered, 2):
        gap = scores.mean(worse, loss) - scores.mean(better, loss)
        error = widening * scores.standard_error({worse: 1, better: -1}, loss)
        one_sided = LEVEL * _share_of_level(worse, ordered) / (len(ordered) - 1)
        if interval(gap, error, scores, level=2 * one_sided).low > ROUNDING:
            beaten.add(worse)
    return [method for method in ordered if method not in beaten]


def fold_widening(scores: Scores) -> float:
    """Return the factor by which the stored errors lack the correlation between their folds."""
    is_narrow = scores.folds > 1 and not (scores.synthetic or scores.widened)
    return math.sqrt(CROSS_VALIDATION_FACTOR) if is_narrow else 1


def _share_of_level(method: str, methods: Sequence[str]) -> float:
    """Return the share of the 5% that is spent on dropping this method.

    Half goes to `constant`: every run asks whether anything beats it, and that must not drown among
    the other pairs.
    """
    if CONSTANT not in methods:
        return 1 / len(methods)
    return 0.5 if method == CONSTANT else 0.5 / (len(methods) - 1)


def all_best(scores: Scores) -> Iterator[Best]:
    """Yield, for each loss, the methods that no other is shown to beat."""
    for loss in scores.losses:
        for method in best_methods(scores, loss):
            yield Best(scores.dataset, loss, method)
