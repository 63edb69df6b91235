"""Measures that are given each label's probability."""

from functools import partial

import numpy as np

from mlregret.core.arithmetic import Distribution
from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.measures.base import Loss
from mlregret.core.measures.per_label import PerLabel, mean_over_targets


class OfProbabilities(Loss):
    """A user's measure of the marginals. It gets them whatever the method's `search`."""

    takes = "probabilities"

    def optimal_prediction(self, distribution: Distribution, search: str) -> FloatMatrix:
        return self.best(distribution)

    def best(self, distribution: Distribution) -> FloatMatrix:
        return distribution.marginals().clip(0, 1)


class OfMarginals(PerLabel):
    """A loss per label that the marginals themselves minimise."""

    takes = "probabilities"

    def best(self, distribution: Distribution) -> FloatMatrix:
        return distribution.marginals()


def _squared(truth: FloatVector, prediction: FloatVector) -> FloatVector:
    return (truth - prediction) ** 2


def _log_loss(truth: LabelMatrix, probabilities: FloatMatrix) -> FloatVector:
    # The tolerance admits marginals summed from single-precision output.
    if (abs(probabilities - 0.5) > 0.5001).any():
        raise InputError("log_loss needs probabilities between 0 and 1, not scores")
    likelihoods = np.where(truth == 1, probabilities, 1 - probabilities)
    return -np.log(likelihoods.clip(np.finfo(float).eps, 1)).mean(axis=1) + 0.0


#: Over the observed targets. It also serves multi-target regression.
squared_error = OfMarginals(
    "squared_error", partial(mean_over_targets, _squared), False, False, True, title="squared error"
)
#: Per label. As in scikit-learn, a sure mistake costs -log of the machine epsilon, about 36.
log_loss = OfMarginals("log_loss", _log_loss, _binary_prediction=False, title="log loss")
