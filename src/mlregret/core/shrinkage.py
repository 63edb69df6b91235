"""LP+'s shrinkage of label-set probabilities towards the training frequencies."""

import numpy as np

from mlregret.core.decoding import TIE
from mlregret.core.distribution import LabelSetDistribution
from mlregret.losses import LossLike, resolve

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

    def validation_loss(alpha: float) -> float:
        shrunk = LabelSetDistribution(support, shrink(probabilities, prior, alpha))
        return resolve(loss)(truth, shrunk.optimal_prediction(loss, search))

    values = np.array([validation_loss(alpha) for alpha in SEARCHED_ALPHAS])
    return float(SEARCHED_ALPHAS[(values <= values.min() + TIE).argmax()])
