"""Which training labels are probably wrong. docs/reference/review.md has the method."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, IntMatrix, IntVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.measures import resolve
from mlregret.core.messages import warn
from mlregret.data.dataset import Dataset
from mlregret.learners.held_out import HeldOutRows
from mlregret.learners.joint.copies import number_copies
from mlregret.learners.joint.model import JointModel
from mlregret.learners.joint.views import Views

#: So many of a row's likeliest label sets are tried as its true one.
_CANDIDATES = 32
_BLOCK_CELLS = 2**22
_TINY = np.finfo(float).tiny


class Mistakes(NamedTuple):
    """How many mistakes of each kind a rater is supposed to make in a row, on average."""

    missed: float  #: true labels that the row lacks
    extra: float  #: labels that the row has and should not


#: For the ranking, a careless rater. Real mistakes are found best if extra labels count most.
FOR_RANKING = Mistakes(missed=0.25, extra=1)
#: For suggestions, a careful one, so that they are right in a fairly clean file too.
FOR_SUGGESTING = Mistakes(missed=0.05, extra=0.05)


class Doubts(NamedTuple):
    """How far each training row's labels are to be doubted, and what to change."""

    scores: FloatVector
    changes: IntMatrix  #: rows by labels: 1 to add the label, -1 to remove it
    copies: IntVector  #: equal for rows with the same features, or nearly

    def ranking(self) -> IntVector:
        """Return the rows' positions, the most doubtful first."""
        return np.argsort(-self.scores, kind="stable")


class _Candidates:
    """Some rows' own labels, and the label sets that might be the true ones instead."""

    own: FloatVector  #: the probability of each row's known labels
    probabilities: FloatMatrix  #: rows by candidates
    changes: IntMatrix  #: rows by candidates by labels: what leads from the row to the candidate

    def __init__(self, estimate: Estimate) -> None:
        truth = np.asarray(estimate.truth, dtype=float)
        label_sets, self.probabilities = distribution_of(estimate).most_probable(_CANDIDATES)
        to_add = (label_sets == 1) & (truth == 0)[:, None]
        to_remove = (label_sets == 0) & (truth == 1)[:, None]
        self.changes = to_add.astype(np.int8) - to_remove
        self.own = np.maximum(_probability_of_known(estimate, truth), _TINY)

    def weights(self, mistakes: Mistakes, labels_per_row: float) -> FloatMatrix:
        """Weigh each candidate against `own`: its probability, times that of the rater's slips.

        A candidate that agrees with the row is part of `own`, and gets no weight.
        """
        labels = self.changes.shape[2]
        of_missing = mistakes.missed / max(labels_per_row, 1)
        of_adding = mistakes.extra / max(labels - labels_per_row, 1)
        missed = (self.changes > 0).sum(axis=2)
        extra = (self.changes < 0).sum(axis=2)
        weights = self.probabilities * of_missing**missed * of_adding**extra
        return np.where(missed + extra > 0, weights, 0)

    def scores(self, labels_per_row: float) -> FloatVector:
        """Return -ln P(the row's labels are right), by Bayes' rule."""
        against = self.weights(FOR_RANKING, labels_per_row).sum(axis=1)
        return np.log(self.own + against) - np.log(self.own)

    def suggestions(self, labels_per_row: float) -> IntMatrix:
        """Return the changes that are more likely right than wrong, by Bayes' rule."""
        weights = self.weights(FOR_SUGGESTING, labels_per_row)
        total = self.own + weights.sum(axis=1)
        # All the candidates that change one of a row's labels change it the same way.
        signed_chances = np.einsum("rc,rcl->rl", weights / total[:, None], self.changes)
        return np.where(abs(signed_chances) > 0.5, np.sign(signed_chances), 0).astype(np.int8)


def _probability_of_known(estimate: Estimate, truth: FloatMatrix) -> FloatVector:
    """Return the probability of each row's labels, whatever its unknown ones are."""
    distribution = distribution_of(estimate)
    if not np.isnan(truth).any():
        return distribution.probability_of(truth == 1)
    # For any way to complete the row, P(known) = P(completed) / P(completed | known).
    informed = distribution_of(replace(estimate, known=truth))
    completed = informed.mode() == 1
    given_known = np.maximum(informed.probability_of(completed), _TINY)
    return distribution.probability_of(completed) / given_known


def mean_labels_per_row(Y: LabelMatrix) -> float:
    """Return how many labels a row has on average, going by the known cells."""
    return float(np.nanmean(Y) * Y.shape[1])


def doubts_of(estimate: Estimate, labels_per_row: float) -> tuple[FloatVector, IntMatrix]:
    """Return each row's score, and the changes to suggest. Unknown labels are never changed."""
    rows, labels = np.asarray(estimate.truth).shape
    scores = np.zeros(rows)
    changes = np.zeros((rows, labels), dtype=np.int8)
    step = max(_BLOCK_CELLS // (_CANDIDATES * labels), 1)
    for start in range(0, rows, step):
        block = slice(start, start + step)
        candidates = _Candidates(estimate.take(block))
        scores[block] = candidates.scores(labels_per_row)
        changes[block] = candidates.suggestions(labels_per_row)
    return scores, changes


def find_doubts(model: JointModel, held_out: HeldOutRows, data: Dataset, seed: int) -> Doubts:
    """Score how improbable each training row's labels are to members that did not see the row."""
    scores = np.zeros(len(data.Y))
    changes = np.zeros(data.Y.shape, dtype=np.int8)
    labels_per_row = mean_labels_per_row(data.Y)
    for rows, estimate in held_out.blocks():
        obedient = model.as_read(replace(estimate, rules=model.rules_), resolve("subset"))
        scores[rows], changes[rows] = doubts_of(obedient, labels_per_row)
    if unjudged := len(data.Y) - len(held_out.rows):
        warn(f"{unjudged:,} rows have no evidence in its columns, so they are not judged")
    views = Views(data.X, model.scaler_.transform(data.X), model.scaler_)
    return Doubts(scores, changes, copies=number_copies(views, seed))
