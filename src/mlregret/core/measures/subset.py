"""Subset 0/1 loss: 1 unless every label is right."""

from mlregret.core.arrays import FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.measures.base import Loss, obeys_conditions


class Subset(Loss):
    """A loss that counts a row as wrong for any mistake, however small."""

    @obeys_conditions
    def best(self, distribution: Distribution) -> LabelMatrix:
        """Predict the most probable label set."""
        return distribution.mode()

    def _unlisted_risk(self, distribution: Distribution, predictions: LabelMatrix) -> FloatVector:
        label_sets = self._checked(predictions, "prediction", binary=True)
        return 1 - distribution.probability_of(label_sets)


def _any_mistake(truth: LabelMatrix, prediction: LabelMatrix) -> FloatVector:
    return (truth != prediction).any(axis=1).astype(float)


subset = Subset("subset", _any_mistake, title="subset 0/1 loss", on_known_part=True)
