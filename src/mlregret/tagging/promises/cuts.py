"""Cuts on a probability that hold a level with 90% confidence. docs/tagging.md has the method."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import betainc

from mlregret.core.arrays import BoolVector, FloatVector, IntVector

_RISK = 0.1  #: of certifying a level that does not hold


class Trials(NamedTuple):
    """Held-out rows, or their labels, each with the model's probability that it is right."""

    probabilities: FloatVector
    is_right: BoolVector
    groups: IntVector  #: equal for trials that are not independent

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Put several blocks' trials together."""
        none = cls(np.zeros(0), np.zeros(0, bool), np.zeros(0, int))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))


def precision_cut(trials: Trials, level: float) -> float | None:
    """Return the lowest probability from which on a share `level` is certified to be right.

    Cuts are tested downwards until one fails, from two starts that share the risk. The starts
    are chosen without the truth: where the probabilities promise the surest pass, and nearer the
    top in case they promise too much.
    """
    order = np.argsort(-trials.probabilities, kind="stable")
    probabilities = trials.probabilities[order]
    is_right = trials.is_right[order]
    ends = np.flatnonzero(np.diff(probabilities, append=-1))  # a cut cannot part equal values
    counts = ends + 1
    worth = _worth(trials.groups[order])[ends]
    passes = _p_value(is_right.cumsum()[ends] / counts, worth, level) <= _RISK / 2
    could_pass = np.flatnonzero(level**worth <= _RISK / 2)
    if not len(could_pass):
        return None
    promise = (probabilities.cumsum()[ends] / counts - level) * np.sqrt(worth)
    surest = could_pass[promise[could_pass].argmax()]
    for start in surest, max(surest // 3, could_pass[0]):
        if passed := np.logical_and.accumulate(passes[start:]).sum():
            return float(probabilities[ends[start + passed - 1]])
    return None


def recall_cut(trials: Trials, level: float) -> float | None:
    """Return the highest probability that a share `level` of true labels is certified to reach."""
    probabilities = np.sort(trials.probabilities[trials.is_right])[::-1]
    if not len(probabilities):
        return None
    shares = np.arange(1, len(probabilities) + 1) / len(probabilities)
    passes = _p_value(shares, _worth(trials.groups[trials.is_right])[-1], level) <= _RISK
    return float(probabilities[passes.argmax()]) if passes.any() else None


def _worth(groups: IntVector) -> FloatVector:
    """Return what the first 1, 2, ... trials are worth in independent ones, by Kish's formula.

    It assumes the worst: that the trials of one group are all right or all wrong together.
    """
    earlier = pd.Series(groups).groupby(groups).cumcount().to_numpy()
    return np.arange(1.0, len(groups) + 1) ** 2 / (2 * earlier + 1).cumsum()


def _p_value(shares: FloatVector, trials: FloatVector, level: float) -> FloatVector:
    """Return the binomial probability of so high a share of successes, were their rate `level`."""
    return np.where(shares > 0, betainc(shares * trials, (1 - shares) * trials + 1, level), 1)
