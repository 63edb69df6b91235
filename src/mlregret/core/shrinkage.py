"""LP+'s shrinkage of label-set probabilities towards the training frequencies."""

from dataclasses import replace

import numpy as np

from mlregret.core.decoding import TIE
from mlregret.core.estimate import Estimate
from mlregret.core.loss import LossLike
from mlregret.core.measures import resolve

# From 1 down to 0, so that a tie goes to the least shrinkage.
SEARCHED_ALPHAS = np.arange(20, -1, -1) / 20


def shrink(probabilities: np.ndarray, prior: np.ndarray, alpha: float) -> np.ndarray:
    return alpha * probabilities + (1 - alpha) * prior


def best_alpha(
    support: np.ndarray,
    probabilities: np.ndarray,
    prior: np.ndarray,
    truth: np.ndarray,
    loss: LossLike,
    search: str = "all",
) -> float:
    """Line search for the alpha of least loss on validation rows."""
    measure = resolve(loss)

    def validation_loss(alpha: float) -> float:
        shrunk = shrink(probabilities, prior, alpha)
        rows = Estimate(label_sets=support, probabilities=shrunk, truth=truth)
        return measure(truth, measure.decode(replace(rows, held_out=rows), search))

    values = np.array([validation_loss(alpha) for alpha in SEARCHED_ALPHAS])
    return float(SEARCHED_ALPHAS[(values <= values.min() + TIE).argmax()])
