"""The best prediction among those that obey the rules and keep the known labels."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from mlregret.core.arrays import FloatMatrix, LabelMatrix
from mlregret.core.decoding import TIE, first_best, loss_table
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.conditioned import Conditioned
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.label_matrix import all_label_sets
from mlregret.core.measures import Loss, search
from mlregret.core.measures.per_label import PerLabel
from mlregret.core.measures.rank import NormalizedRank
from mlregret.core.measures.subset import Subset
from mlregret.core.measures.thresholded_f1 import DEFAULT_THRESHOLD, Setting, Tuned

_TUNED: WeakKeyDictionary[Estimate, dict[tuple[Loss, LabelRules | None], Setting]]
_TUNED = WeakKeyDictionary()


def decode_conditioned(loss: Loss, estimate: Estimate) -> FloatMatrix:
    """Return the best allowed prediction. Thresholds are tuned under the same rules."""
    held_out = estimate.held_out
    distribution = distribution_of(estimate)
    assert isinstance(distribution, Conditioned)
    if not (isinstance(loss, Tuned) and held_out and held_out.has_probabilities):
        return best_conditioned(loss, distribution)
    tuned = _TUNED.setdefault(held_out, {})
    key = (loss, estimate.rules)
    if key not in tuned:
        # Held-out marginals of listed sets cannot be conditioned: they are not independent labels.
        is_alike = (held_out.probabilities is None) == (estimate.probabilities is None)
        tuned[key] = loss._tune(replace(held_out, rules=estimate.rules if is_alike else None))
    if isinstance(setting := tuned[key], Loss):
        return decode_conditioned(setting, estimate)
    # With a threshold for each label, the measure is a mean in which rare labels weigh the most.
    weights = 1 / (1 + np.nansum(np.asarray(held_out.truth), axis=0)) if np.ndim(setting) else 1
    return _of_highest_gain(distribution, weights * (distribution.marginals() - setting))


def best_conditioned(loss: Loss, distribution: Conditioned) -> FloatMatrix:
    """Return each row's allowed prediction of least expected loss."""
    is_small = distribution.labels <= search.MAX_SEARCHED_LABELS
    if is_small and isinstance(loss, NormalizedRank):
        blocks = distribution.blocks(2**distribution.labels)
        return np.vstack([loss.best(Distribution(part.support, part.table)) for part in blocks])
    if loss.takes != "labels" or isinstance(loss, Subset):
        return loss.best(distribution)
    if isinstance(loss, PerLabel):
        marginals = distribution.marginals()
        if_absent, if_present = loss._changes(distribution.labels)
        risks = (1 - marginals) * if_absent + marginals * if_present
        return _of_highest_gain(distribution, -risks - TIE * (abs(if_absent) + abs(if_present)))
    if is_small and not isinstance(loss, Tuned):
        return _best_of_all(loss, distribution)
    best = loss.best(distribution)  # for a Tuned loss, this warns of the default threshold
    if isinstance(loss, Tuned):
        return _of_highest_gain(distribution, distribution.marginals() - DEFAULT_THRESHOLD)
    if len(rows := np.flatnonzero(~distribution.allows(best))):
        best[rows] = _best_of_some(loss, distribution.take(rows))
    return best


def _of_highest_gain(distribution: Conditioned, gains: FloatMatrix) -> LabelMatrix:
    best = (gains > 0).astype(int)
    if len(rows := np.flatnonzero(~distribution.allows(best))):
        best[rows] = distribution.take(rows).best_allowed(gains[rows])
    return best


def _best_of_all(loss: Loss, distribution: Conditioned) -> LabelMatrix:
    sets = all_label_sets(distribution.labels)
    chosen = []
    if distribution.has_rest:
        losses = search._full_table(loss, distribution.labels)
    else:
        losses = loss_table(loss, distribution.support, sets)
    for part in distribution.blocks(len(sets)):
        chosen.append(first_best(np.where(part.allows_each(sets), -part.table @ losses.T, -np.inf)))
    return sets[np.concatenate(chosen)].astype(int)


def _best_of_some(loss: Loss, distribution: Conditioned) -> LabelMatrix:
    """Judge the mode, and the best allowed set for each of several thresholds."""
    marginals = distribution.marginals()
    cuts = (_of_highest_gain(distribution, marginals - cut) for cut in search.THRESHOLDS)
    candidates = np.array([distribution.mode(), *cuts])
    risks = np.column_stack([loss.risk(distribution, sets) for sets in candidates])
    return candidates[first_best(-risks), np.arange(distribution.rows)]
