"""LP+'s shrinkage of label-set probabilities towards the training frequencies."""

from dataclasses import replace

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import LossLike, resolve
from mlregret.core.ties import TIE

# From 1 down to 0, so that a tie goes to the least shrinkage.
SEARCHED_ALPHAS = np.arange(20, -1, -1) / 20


def shrink(probabilities: FloatMatrix, prior: FloatVector, alpha: float) -> FloatMatrix:
    """Mix the probabilities with the prior, which gets the weight 1 - alpha."""
    return alpha * probabilities + (1 - alpha) * prior


def best_alpha(
    support: LabelMatrix,
    probabilities: FloatMatrix,
    prior: FloatVector,
    truth: LabelMatrix,
    loss: LossLike,
    search: str = "all",
) -> float:
    """Return the one of SEARCHED_ALPHAS that has the least loss on these validation rows."""
    measure = resolve(loss)

    def validation_loss(alpha: float) -> float:
        shrunk = shrink(probabilities, prior, alpha)
        rows = Estimate(label_sets=support, probabilities=shrunk, truth=truth)
        return measure(truth, measure.decode(replace(rows, held_out=rows), search))

    values = np.array([validation_loss(alpha) for alpha in SEARCHED_ALPHAS])
    is_best = values <= values.min() + TIE
    return float(SEARCHED_ALPHAS[is_best.argmax()])
