"""Cuts on a probability that hold a level with 90% confidence."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc

from mlregret.core.arrays import BoolVector, FloatVector, IntVector
from mlregret.tagging.promises.worth import Alikeness

_RISK = 0.1  #: of certifying a level that does not hold


class Trials(NamedTuple):
    """Reference rows, or their labels, each with the model's probability that it is right."""

    probabilities: FloatVector
    is_right: BoolVector
    units: IntVector  #: equal for trials that are taken to be right or wrong together
    groups: IntVector  #: equal for trials that may be alike: those of one row or group

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Put several blocks' trials together."""
        none = cls(np.zeros(0), np.zeros(0, bool), np.zeros(0, int), np.zeros(0, int))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def likeliest_first(self) -> Self:
        """Return the trials by falling probability."""
        return self.take(np.argsort(-self.probabilities, kind="stable"))

    def take(self, which: np.ndarray) -> Self:
        """Return some of the trials."""
        return type(self)(*(part[which] for part in self))


def precision_cut(trials: Trials, level: float, spare: float = 0) -> float | None:
    """Return the lowest probability from which on a share `level` is certified to be right.

    Cuts are tested downwards until one fails, from two starts that share the risk. One is where
    the probabilities promise the surest pass, and one nearer the top in case they promise too
    much. Of the trials that pass, the share `spare` that is least sure is then given up.
    """
    trials = trials.likeliest_first()
    counts = np.arange(1, len(trials.units) + 1)
    promised = trials.probabilities.cumsum() / counts
    # Only the alikeness of trials that may end up above the cut matters.
    near_top = trials.take(promised >= level - (1 - level) / 2)
    alikeness = Alikeness.of(near_top.is_right, near_top.units, near_top.groups)

    ends = np.flatnonzero(np.diff(trials.probabilities, append=-1))  # a cut cannot part equals
    worth = alikeness.worth(trials.units, trials.groups)[ends]
    shares = (trials.is_right.cumsum() / counts)[ends]
    passes = _p_value(shares, worth, level) <= _RISK / 2
    could_pass = np.flatnonzero(level**worth <= _RISK / 2)
    if not len(could_pass):
        return None
    sureness = (promised[ends] - level) * np.sqrt(worth)
    surest = could_pass[sureness[could_pass].argmax()]
    for start in surest, max(surest // 3, could_pass[0]):
        if passed := np.logical_and.accumulate(passes[start:]).sum():
            last = ends[start + passed - 1]
            return float(trials.probabilities[round(last * (1 - spare))])
    return None


def recall_cut(trials: Trials, level: float, spare: float = 0) -> float | None:
    """Return the highest probability that a share `level` of true labels is certified to reach.

    Of the true labels below it, the share `spare` that is nearest is then taken in too.
    """
    true = trials.take(trials.is_right).likeliest_first()
    count = len(true.units)
    if not count:
        return None
    shares = np.arange(1, count + 1) / count
    alikeness = Alikeness.of(shares <= level, true.units, true.groups)
    passes = _p_value(shares, alikeness.worth(true.units, true.groups)[-1], level) <= _RISK
    if not passes.any():
        return None
    last = passes.argmax()
    return float(true.probabilities[last + round(spare * (count - 1 - last))])


def _p_value(shares: FloatVector, trials: FloatVector, level: float) -> FloatVector:
    """Return the binomial probability of so high a share of successes, were their rate `level`."""
    return np.where(shares > 0, betainc(shares * trials, (1 - shares) * trials + 1, level), 1)
