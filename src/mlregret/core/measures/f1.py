"""1 - F1 per instance. Two empty sets agree, so their loss is 0."""

from itertools import islice

import numpy as np

from mlregret.core.arrays import FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.by_size import marginals_over_size
from mlregret.core.measures.base import Loss
from mlregret.core.measures.f1_maximiser import maximise_f1


class F1(Loss):
    """1 minus the harmonic mean of a row's precision and recall."""

    def best(self, distribution: Distribution) -> LabelMatrix:
        """Predict the label set of highest expected F1."""
        return maximise_f1(distribution)

    def _unlisted_risk(self, distribution: Distribution, predictions: LabelMatrix) -> FloatVector:
        sizes = self._checked(predictions, "prediction", binary=True).sum(axis=1)
        expected_f1 = distribution.probability_of_no_label() * (sizes == 0)
        up_to_largest = islice(marginals_over_size(distribution), int(sizes.max()))
        for k, means in enumerate(up_to_largest, start=1):
            expected_f1 += 2 * (means * predictions).sum(axis=1) * (sizes == k)
        return 1 - expected_f1


def _one_minus_f1(truth: LabelMatrix, prediction: LabelMatrix) -> FloatVector:
    sizes = truth.sum(axis=1) + prediction.sum(axis=1)
    return (truth != prediction).sum(axis=1) / np.maximum(sizes, 1)


f1 = F1("f1", _one_minus_f1, title="F1", is_gain=True, on_known_part=True)
