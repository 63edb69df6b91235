"""Micro and macro F1. They are no means over rows, so thresholds on the marginals decode them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from mlregret.core.arrays import BoolMatrix, FloatArray, FloatVector, IntVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.estimate import Estimate, distribution_of, marginals_of
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.measures.base import Loss, obeys_conditions
from mlregret.core.messages import warn

#: For calibrated probabilities the best threshold is half the best F1, which is often near 0.6.
DEFAULT_THRESHOLD = 0.3
#: A label's held-out truth counts as much as its probabilities once it has this many positives.
_PRIOR_POSITIVES = 20
#: The thresholds that are tried are a grid of log odds, with this spacing.
_STEP = 0.02
_LOG_ODDS = np.arange(-600, 601) * _STEP
#: One threshold, one per label, or another measure whose decoder to use.
Setting = float | FloatVector | Loss
#: For some held-out rows, the setting of each measure under each set of rules.
_CHOSEN: WeakKeyDictionary[Estimate, dict[tuple[Loss, LabelRules | None], Setting]]
_CHOSEN = WeakKeyDictionary()


class Tuned(Loss):
    """A measure of whole matrices, whose decoder has a setting chosen on held-out rows."""

    is_mean = False
    needs_held_out = True

    def decode(self, estimate: Estimate, search: str = "all") -> LabelMatrix:
        """Predict with the setting that suits the estimate's held-out rows, if it has any."""
        held_out = estimate.held_out
        if not estimate.has_probabilities or held_out is None or not held_out.has_probabilities:
            return super().decode(estimate)
        setting = self._setting(estimate, held_out)
        if isinstance(setting, Loss):
            return setting.decode(estimate)
        if not estimate.is_conditioned:
            # No label competes with another, so this spares building a distribution.
            return (np.asarray(marginals_of(estimate)) > setting).astype(int)
        distribution = distribution_of(estimate)
        gains = distribution.marginals() - setting
        if np.ndim(setting):
            # With a threshold for each label, the measure is a mean in which rare ones weigh most.
            positives = np.nansum(np.asarray(held_out.truth), axis=0)
            gains *= 1 / (1 + positives)
        return distribution.of_highest_gain(gains)

    @obeys_conditions
    def best(self, distribution: Distribution) -> LabelMatrix:
        """Predict at the default threshold, as a distribution brings no held-out rows."""
        _warn_once(self.name)
        return distribution.of_highest_gain(distribution.marginals() - DEFAULT_THRESHOLD)

    def _setting(self, estimate: Estimate, held_out: Estimate) -> Setting:
        """Tune on the held-out rows, under the estimate's rules where they can be applied."""
        # Prediction goes block by block, each with the same held-out rows.
        chosen = _CHOSEN.setdefault(held_out, {})
        key = (self, estimate.rules)
        if key not in chosen:
            # Held-out marginals of listed sets cannot be conditioned: they are not independent.
            is_alike = (held_out.probabilities is None) == (estimate.probabilities is None)
            rules = estimate.rules if is_alike else None
            chosen[key] = self._tune(replace(held_out, rules=rules))
        return chosen[key]

    def _tune(self, held_out: Estimate) -> Setting:
        raise NotImplementedError


class MicroF1(Tuned):
    """F1 over all cells together, decoded with one threshold for all the labels."""

    def _tune(self, held_out: Estimate) -> float:
        truth = np.asarray(held_out.truth)
        marginals = np.asarray(marginals_of(held_out))
        return _threshold(truth.ravel(), marginals.ravel())


class MacroF1(Tuned):
    """The mean of the labels' F1, decoded with a threshold for each."""

    def _tune(self, held_out: Estimate) -> FloatVector:
        truth = np.asarray(held_out.truth)
        marginals = np.asarray(marginals_of(held_out))
        return np.array(list(map(_threshold, truth.T, marginals.T)))


def _threshold(truth: IntVector, probabilities: FloatVector) -> float:
    """Return the peak of a smoothed curve of F1 against the threshold's log-odds.

    The fewer the positives, the wider the smoothing, and the more the probabilities stand in for
    the truth: the plain peak would chase a rare label's few rows.
    """
    known = ~np.isnan(truth)
    truth = truth[known]
    probabilities = probabilities[known]
    if not truth.any():
        return 0.5  # F1 is 1 for a label that is neither true nor predicted
    p = probabilities.astype(float).clip(1e-9, 1 - 1e-9)
    bins = np.searchsorted(_LOG_ODDS, np.log(p / (1 - p)))
    positives = truth.sum()
    trust = positives / (positives + _PRIOR_POSITIVES)
    width = 1.5 / (positives + 1) ** 0.2
    offsets = np.arange(-round(4 * width / _STEP), round(4 * width / _STEP) + 1)
    kernel = np.exp(-((offsets * _STEP / width) ** 2) / 2)

    def smoothed_total_above(weights: FloatVector | None) -> FloatVector:
        in_bin = np.bincount(bins, weights, minlength=len(_LOG_ODDS) + 1)
        from_bin_up = in_bin[::-1].cumsum()[::-1]
        padded = np.pad(from_bin_up[1:], offsets[-1], mode="edge")
        return np.convolve(padded, kernel / kernel.sum(), mode="valid")

    expected_truth = trust * truth + (1 - trust) * p
    hits = smoothed_total_above(weights=expected_truth)
    predicted = smoothed_total_above(weights=None)
    f1 = 2 * hits / (predicted + expected_truth.sum())
    # The middle of a flat peak is the safest.
    peak = np.flatnonzero(f1 >= f1.max() * (1 - 1e-9))
    best_log_odds = _LOG_ODDS[peak[len(peak) // 2]]
    return float(1 / (1 + np.exp(-best_log_odds)))


@cache
def _warn_once(name: str) -> None:
    warn(
        f"{name} is decoded with the threshold {DEFAULT_THRESHOLD}, as there are no held-out rows "
        f"to tune it on; fit with loss={name!r} or validate=True to have them"
    )


def _macro(hits: FloatArray, false_alarms: FloatArray, misses: FloatArray) -> FloatArray:
    errors = false_alarms + misses
    return (errors / np.where(errors > 0, 2 * hits + errors, 1)).mean(axis=-1)


def _micro(hits: FloatArray, false_alarms: FloatArray, misses: FloatArray) -> FloatArray:
    return _macro(
        np.sum(hits, axis=-1, keepdims=True),
        np.sum(false_alarms, axis=-1, keepdims=True),
        np.sum(misses, axis=-1, keepdims=True),
    )


def outcomes(truth: LabelMatrix, prediction: LabelMatrix) -> list[BoolMatrix]:
    """Mark the hits, the false alarms and the misses, of the labels that have a known cell."""
    true = truth == 1
    false = truth == 0
    chosen = prediction == 1
    judged = (true | false).any(axis=0)
    return [cells[:, judged] for cells in (true & chosen, false & chosen, true & ~chosen)]


def _counted(of_counts: Callable, truth: LabelMatrix, prediction: LabelMatrix) -> FloatArray:
    hits, false_alarms, misses = outcomes(truth, prediction)
    return of_counts(hits.sum(axis=0), false_alarms.sum(axis=0), misses.sum(axis=0))


def _f1(kind: type[Tuned], name: str, title: str, of_counts: Callable) -> Tuned:
    counted = partial(_counted, of_counts)
    return kind(name, counted, _allows_missing=True, title=title, is_gain=True, of_counts=of_counts)


micro_f1 = _f1(MicroF1, "micro_f1", "micro F1", _micro)
#: A label that is neither true nor predicted in any row has F1 = 1.
macro_f1 = _f1(MacroF1, "macro_f1", "macro F1", _macro)
