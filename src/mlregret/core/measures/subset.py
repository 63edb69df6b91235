"""Subset 0/1 loss: 1 unless every label is right."""

import numpy as np

from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.loss import Loss
from mlregret.core.mixture import MixtureDistribution


class Subset(Loss):
    def _best(self, distribution: LabelSetDistribution) -> np.ndarray:
        return distribution._mode()

    def _risk(self, mixture: MixtureDistribution, predictions: np.ndarray) -> np.ndarray:
        return 1 - mixture._probability_of(self._checked(predictions, "prediction", True, False))


def _any_mistake(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    return (truth != prediction).any(axis=1).astype(float)


subset = Subset("subset", _any_mistake, title="subset 0/1 loss")
