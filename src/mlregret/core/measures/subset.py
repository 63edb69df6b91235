"""Subset 0/1 loss: 1 unless every label is right."""

from mlregret.core.arrays import FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.measures.base import Loss


class Subset(Loss):
    def best(self, distribution: Distribution) -> LabelMatrix:
        return distribution.mode()

    def _unlisted_risk(self, distribution: Distribution, predictions: LabelMatrix) -> FloatVector:
        label_sets = self._checked(predictions, "prediction", True, False)
        return 1 - distribution.probability_of(label_sets)


def _any_mistake(truth: LabelMatrix, prediction: LabelMatrix) -> FloatVector:
    return (truth != prediction).any(axis=1).astype(float)


subset = Subset("subset", _any_mistake, title="subset 0/1 loss", on_known_part=True)
