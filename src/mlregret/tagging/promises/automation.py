"""What `--auto`, `--precision` and `--recall` promise, and the cut that keeps the promise."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import BoolVector, FloatVector, IntVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.measures import Loss, costs, resolve
from mlregret.core.messages import say, warn
from mlregret.data.new_rows import Block
from mlregret.learners.base import MultiLabelClassifier
from mlregret.tagging.promises.cuts import Trials, precision_cut, recall_cut
from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.reference import Reference
from mlregret.tagging.question import Question


class Promise(NamedTuple):
    """A kind of promise."""

    words: str  #: what is promised of a share
    find_cut: Callable[[Trials, float], float | None]
    safest_cut: float  #: the one to use where none can be certified
    is_about_rows: bool  #: and not about single tags


class Decisions(NamedTuple):
    """What a cut makes of some rows."""

    labels: LabelMatrix
    confidence: FloatVector  #: the probability that all of a row's labels are right
    is_unlike: BoolVector  #: whether the row is unlike the training rows
    is_auto: BoolVector  #: whether the promise covers the row


PROMISES = {
    "auto": Promise(
        "of the auto rows have every label right", precision_cut, np.inf, is_about_rows=True
    ),
    "precision": Promise("of the tags given are right", precision_cut, np.inf, is_about_rows=False),
    "recall": Promise("of the true tags are given", recall_cut, 0.0, is_about_rows=False),
}


class Automation:
    """Chooses a cut on the reference rows, and applies it to new ones."""

    _model: MultiLabelClassifier
    _familiar: Familiar
    _loss: Loss
    _promise: Promise
    _level: float
    _is_certified: bool
    _cut: float
    _outlook: str  #: what the user should expect of the cut

    def __init__(
        self,
        model: MultiLabelClassifier,
        reference: Reference,
        familiar: Familiar,
        question: Question,
    ) -> None:
        self._model = model
        self._familiar = familiar
        self._loss = resolve(question.loss)
        self._promise = PROMISES[str(question.promise)]
        self._level = question.level
        trials = Trials.joined(self._trials(*block) for block in reference.estimates(model))
        cut = self._promise.find_cut(trials, self._level)
        self._is_certified = cut is not None
        self._cut = self._promise.safest_cut if cut is None else cut
        self._outlook = self._outlook_on(trials, reference.rows)

    def announce(self) -> None:
        """Say what is promised, or warn that nothing can be."""
        claim = f"at least {100 * self._level:g}% {self._promise.words}"
        if self._is_certified:
            say(f"with 90% confidence, {claim}; {self._outlook}")
        else:
            warn(f"that {claim} cannot be certified {self._outlook}")

    def decide(self, estimate: Estimate, rows: Block) -> Decisions:
        """Label the rows, and tell which of them are safe to leave unchecked."""
        if self._promise.is_about_rows:
            labels = self._model.decode(estimate, self._loss)
            confidence = self._confidence(estimate, labels)
            is_safe = confidence >= self._cut
        else:
            passing = (np.asarray(self._model.marginals_of(estimate)) >= self._cut).astype(int)
            labels = self._obeying_rules(estimate, passing)
            confidence = self._confidence(estimate, labels)
            is_safe = (labels == passing).all(axis=1) & self._is_certified
        is_unlike = self._familiar.is_unlike(rows.X, rows.unseen)
        return Decisions(labels, confidence, is_unlike, is_auto=is_safe & ~is_unlike)

    def _obeying_rules(self, estimate: Estimate, passing: LabelMatrix) -> LabelMatrix:
        """Replace the tags that pass the cut by the nearest allowed ones, if they break a rule."""
        if not estimate.rules:
            return passing
        cut = min(self._cut, 1)
        allowed = self._model.decode(estimate, costs(false_positive=cut, false_negative=1 - cut))
        return np.where(estimate.rules.allow(passing)[:, None], passing, allowed)

    def _confidence(self, estimate: Estimate, labels: LabelMatrix) -> FloatVector:
        distribution = distribution_of(self._model.as_read(estimate, self._loss))
        return distribution.probability_of(labels).clip(0, 1)

    def _trials(self, groups: IntVector, estimate: Estimate) -> Trials:
        """Return a trial for each labelled row, or for each of its labels."""
        truth = np.asarray(estimate.truth) == 1
        if self._promise.is_about_rows:
            labels = self._model.decode(estimate, self._loss)
            return Trials(self._confidence(estimate, labels), (labels == truth).all(axis=1), groups)
        marginals = np.asarray(self._model.marginals_of(estimate))
        return Trials(marginals.ravel(), truth.ravel(), groups.repeat(truth.shape[1]))

    def _outlook_on(self, trials: Trials, rows: int) -> str:
        if not self._is_certified:
            lower = (percent / 100 for percent in range(99, 0, -1) if percent / 100 < self._level)
            possible = (lvl for lvl in lower if self._promise.find_cut(trials, lvl) is not None)
            best = next(possible, None)
            remedy = f"the highest level that can be is {best}" if best else "no level can be"
            return f"on {rows:,} held-out rows, so every row goes to review; {remedy}"
        per_row = (trials.probabilities >= self._cut).sum() / rows
        expected = f"{per_row:.2f} tags a row"
        if self._promise.is_about_rows:
            expected = f"{per_row:.0%} of rows auto"
        return f"expect about {expected}, from a probability of {self._cut:.3f} up"
