"""Approximations for a loss with no decoder of its own, on too many labels to search."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mlregret.core.decoding import first_best, loss_table
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.messages import progress

if TYPE_CHECKING:
    from mlregret.core.loss import Loss
    from mlregret.core.mixture import MixtureDistribution

DRAWS = 100
THRESHOLDS = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.95])


def sampled_risk(mixture: MixtureDistribution, predictions: np.ndarray, loss: Loss) -> np.ndarray:
    """Exact over the listed sets, and from 1000 draws of the rest."""
    outcomes = map(mixture._outcomes, range(len(predictions)))
    pairs = zip(outcomes, predictions[:, None], strict=True)
    return np.array([loss_table(loss, sets, own)[0] @ masses for (sets, masses), own in pairs])


def best_on_samples(mixture: MixtureDistribution, loss: Loss) -> np.ndarray:
    """Of the mode, the F1 maximiser and the marginals at THRESHOLDS, the best on DRAWS sets."""
    best, marginals = mixture._mode(), mixture._marginals()
    for_f1 = mixture.optimal_prediction("f1")
    for row in range(len(best)):
        progress(f"decoding for {loss.name}", row, len(best))
        candidates = np.vstack([best[row], for_f1[row], marginals[row] > THRESHOLDS[:, None]])
        candidates = distinct_label_sets(candidates)[0]
        sets, masses = mixture._outcomes(row, DRAWS)
        if len(sets) > DRAWS:
            quantiles = (np.arange(DRAWS) + 0.5) / DRAWS
            drawn, counts = np.unique(masses.cumsum().searchsorted(quantiles), return_counts=True)
            sets, masses = sets[drawn], counts / DRAWS
        best[row] = candidates[first_best(-masses[None] @ loss_table(loss, sets, candidates).T)]
    return best
