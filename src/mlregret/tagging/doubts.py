"""Which training labels are probably wrong. docs/review.md has the method."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import FloatVector, IntMatrix, IntVector
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.measures import resolve
from mlregret.core.messages import warn
from mlregret.data.dataset import Dataset
from mlregret.learners.held_out import HeldOutRows
from mlregret.learners.joint.copies import number_copies
from mlregret.learners.joint.model import JointModel
from mlregret.learners.joint.views import Views


class Doubts(NamedTuple):
    """How far each training row's labels are to be doubted, and what to change."""

    scores: FloatVector
    changes: IntMatrix  #: rows by labels: 1 to add the label, -1 to remove it
    copies: IntVector  #: equal for rows with the same features, or nearly

    def ranking(self) -> IntVector:
        """Return the rows' positions, the most doubtful first."""
        return np.argsort(-self.scores, kind="stable")


def doubts_of(estimate: Estimate) -> tuple[FloatVector, IntMatrix]:
    """Return log P(likeliest set) - log P(truth), and the changes that lead to that set.

    Unknown labels in the truth take their likeliest values, and are never changed.
    """
    distribution = distribution_of(estimate)
    truth = np.asarray(estimate.truth, dtype=float)
    mode = distribution.mode()
    is_unknown = np.isnan(truth)
    own = distribution_of(replace(estimate, known=truth)).mode() if is_unknown.any() else truth
    likelihoods = [distribution.probability_of(sets == 1) for sets in (mode, own)]
    of_mode, of_own = np.log(np.maximum(likelihoods, np.finfo(float).tiny, dtype=float))
    return np.maximum(of_mode - of_own, 0), np.where(is_unknown, 0, mode - truth).astype(np.int8)


def find_doubts(model: JointModel, held_out: HeldOutRows, data: Dataset, seed: int) -> Doubts:
    """Score how improbable each training row's labels are to members that did not see the row."""
    scores = np.zeros(len(data.Y))
    changes = np.zeros(data.Y.shape, dtype=np.int8)
    for rows, estimate in held_out.blocks():
        obedient = model.as_read(replace(estimate, rules=model.rules_), resolve("subset"))
        scores[rows], changes[rows] = doubts_of(obedient)
    if unjudged := len(data.Y) - len(held_out.rows):
        warn(f"{unjudged:,} rows have no evidence in its columns, so they are not judged")
    views = Views(data.X, model.scaler_.transform(data.X), model.scaler_)
    return Doubts(scores, changes, copies=number_copies(views, seed))
