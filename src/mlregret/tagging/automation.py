"""What `--auto`, `--precision` and `--recall` promise, and the cut that keeps the promise."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import BoolVector, FloatVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.measures import Loss, costs
from mlregret.core.messages import say, warn
from mlregret.learners.base import MultiLabelClassifier
from mlregret.tagging.cuts import Trials, precision_cut, recall_cut
from mlregret.tagging.held_out import HeldOut


class Promise(NamedTuple):
    words: str  #: what is promised of a share
    find_cut: Callable[[Trials, float], float | None]
    safest_cut: float
    is_about_rows: bool  #: and not about single tags


PROMISES = {
    "auto": Promise("of the auto rows have every label right", precision_cut, np.inf, True),
    "precision": Promise("of the tags given are right", precision_cut, np.inf, False),
    "recall": Promise("of the true tags are given", recall_cut, 0.0, False),
}


class Automation:
    """Chooses a cut on held-out rows, and applies it to new ones."""

    def __init__(
        self,
        model: MultiLabelClassifier,
        held_out: Sequence[HeldOut],
        loss: Loss,
        promise: Promise,
        level: float,
    ) -> None:
        self._model = model
        self._loss = loss
        self._promise = promise
        self._level = level
        none = Trials(np.zeros(0), np.zeros(0, bool), np.zeros(0, int))
        trials = Trials(*map(np.concatenate, zip(none, *map(self._trials, held_out), strict=True)))
        cut = promise.find_cut(trials, level)
        self._is_certified = cut is not None
        self._cut = promise.safest_cut if cut is None else cut
        rows = sum(len(block.groups) for block in held_out)
        if self._is_certified:
            share = (trials.probabilities >= self._cut).sum() / rows
            expected = (
                f"{share:.0%} of rows auto" if promise.is_about_rows else f"{share:.2f} tags a row"
            )
            self._outlook = f"expect about {expected}, from a probability of {self._cut:.3f} up"
        else:
            lower = (n / 100 for n in range(99, 0, -1) if n / 100 < level)
            best = next((n for n in lower if promise.find_cut(trials, n) is not None), None)
            remedy = f"the highest level that can be is {best}" if best else "no level can be"
            self._outlook = f"on {rows:,} held-out rows, so every row goes to review; {remedy}"

    def announce(self) -> None:
        claim = f"at least {100 * self._level:g}% {self._promise.words}"
        if self._is_certified:
            say(f"with 90% confidence, {claim}; {self._outlook}")
        else:
            warn(f"that {claim} cannot be certified {self._outlook}")

    def decide(self, estimate: Estimate) -> tuple[LabelMatrix, FloatVector, BoolVector]:
        """Return the labels, the probability that they are all right, and which rows are safe."""
        if self._promise.is_about_rows:
            labels, confidence = self._predicted(estimate)
            return labels, confidence, confidence >= self._cut
        labels = passing = (np.asarray(self._model.marginals_of(estimate)) >= self._cut).astype(int)
        if estimate.rules:
            cut = min(self._cut, 1)
            allowed = self._model.decode(estimate, costs(cut, 1 - cut))
            labels = np.where(estimate.rules.allow(passing)[:, None], passing, allowed)
        is_safe = (labels == passing).all(axis=1) & self._is_certified
        return labels, self._confidence(estimate, labels), is_safe

    def _predicted(self, estimate: Estimate) -> tuple[LabelMatrix, FloatVector]:
        labels = self._model.decode(estimate, self._loss)
        return labels, self._confidence(estimate, labels)

    def _confidence(self, estimate: Estimate, labels: LabelMatrix) -> FloatVector:
        distribution = distribution_of(self._model.as_read(estimate, self._loss))
        return distribution.probability_of(labels).clip(0, 1)

    def _trials(self, block: HeldOut) -> Trials:
        model = self._model
        truth = block.truth.toarray() == 1
        estimate = replace(block.estimate(), held_out=model.held_out_, rules=model.rules_)
        if self._promise.is_about_rows:
            labels, confidence = self._predicted(estimate)
            return Trials(confidence, (labels == truth).all(axis=1), block.groups)
        marginals = np.ravel(np.asarray(model.marginals_of(estimate)))
        return Trials(marginals, truth.ravel(), block.groups.repeat(truth.shape[1]))
