"""What `--auto`, `--precision` and `--recall` promise, and the cut that keeps the promise."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import BoolVector, FloatVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.measures import Loss, costs, resolve
from mlregret.data.new_rows import Block
from mlregret.learners.base import MultiLabelClassifier
from mlregret.tagging.promises.cuts import Trials, precision_cut, recall_cut
from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.reference import Reference
from mlregret.tagging.question import Question


class Promise(NamedTuple):
    """A kind of promise."""

    words: str  #: what is promised of a share
    find_cut: Callable[[Trials, float, float], float | None]  #: given the level, and what to spare
    safest_cut: float  #: the one to use where none can be certified
    is_about_rows: bool  #: and not about single tags


class Decisions(NamedTuple):
    """What a cut makes of some rows."""

    labels: LabelMatrix
    confidence: FloatVector  #: the probability that all of a row's labels are right
    oddities: dict[str, BoolVector]  #: the rows that are unlike the training rows, by how
    is_unlike: BoolVector  #: in any of those ways
    is_auto: BoolVector  #: whether the promise covers the row


#: The room that a cut leaves, by the reference's source. The final model is a little surer than
#: those of the inner folds, and later rows differ from any reference.
_SPARE = {"format 3": 0, "folds": 0.05, "latest": 0.1, "checked": 0.1}
PROMISES = {
    "auto": Promise(
        "of the auto rows have every label right", precision_cut, np.inf, is_about_rows=True
    ),
    "precision": Promise("of the tags given are right", precision_cut, np.inf, is_about_rows=False),
    "recall": Promise("of the true tags are given", recall_cut, 0.0, is_about_rows=False),
}


class Automation:
    """Chooses a cut on the reference rows, and applies it to new ones."""

    is_certified: bool
    claim: str  #: what is promised, in words
    basis: str  #: what that takes for granted
    refusal: str  #: if it is not certified, why, and what could be
    _model: MultiLabelClassifier
    _familiar: Familiar
    _feature_names: list[str]
    _loss: Loss
    _promise: Promise
    _cut: float

    def __init__(
        self,
        model: MultiLabelClassifier,
        reference: Reference,
        familiar: Familiar,
        feature_names: list[str],
        question: Question,
    ) -> None:
        self._model = model
        self._familiar = familiar
        self._feature_names = feature_names
        self._loss = resolve(question.loss)
        self._promise = PROMISES[str(question.promise)]
        self.claim = f"at least {100 * question.level:g}% {self._promise.words}"
        self.basis = reference.basis
        trials = Trials.joined(self._trials(reference))
        cut = self._promise.find_cut(trials, question.level, _SPARE[reference.source])
        self.is_certified = cut is not None
        self._cut = self._promise.safest_cut if cut is None else cut
        self.refusal = "" if self.is_certified else self._refusal(trials, question.level, reference)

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
            is_safe = (labels == passing).all(axis=1) & self.is_certified
        oddities = self._familiar.oddities(rows.X, rows.unseen, self._feature_names)
        is_unlike = np.any([np.zeros(len(labels), bool), *oddities.values()], axis=0)
        return Decisions(labels, confidence, oddities, is_unlike, is_auto=is_safe & ~is_unlike)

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

    def _trials(self, reference: Reference) -> Iterator[Trials]:
        """Yield a trial for each reference row, or for each of its labels, a block at a time."""
        done = 0
        for groups, estimate in reference.estimates(self._model):
            truth = np.asarray(estimate.truth) == 1
            if self._promise.is_about_rows:
                labels = self._model.decode(estimate, self._loss)
                probabilities = self._confidence(estimate, labels)
                is_right = (labels == truth).all(axis=1)
            else:
                probabilities = np.asarray(self._model.marginals_of(estimate)).ravel()
                is_right = truth.ravel()
                groups = groups.repeat(truth.shape[1])
            # Format 3 took a group for right or wrong as a whole.
            units = groups if reference.source == "format 3" else done + np.arange(len(groups))
            done += len(groups)
            yield Trials(probabilities, is_right, units, groups)

    def _refusal(self, trials: Trials, level: float, reference: Reference) -> str:
        # A label that is nearly sure to be absent is above no cut, and there may be millions.
        if self._promise.find_cut is precision_cut:
            trials = trials.take(trials.probabilities >= 0.001)
        lower = (percent / 100 for percent in range(99, 0, -1) if percent / 100 < level)
        possible = (own for own in lower if self._promise.find_cut(trials, own, 0) is not None)
        best = next(possible, None)
        remedy = f"the highest level that can be is {best}" if best else "no level can be"
        return (
            f"that {self.claim} cannot be certified on {reference.rows:,} held-out rows, so every "
            f"row goes to review; {remedy}"
        )
