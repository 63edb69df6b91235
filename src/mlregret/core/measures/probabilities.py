"""Measures that are given each label's probability."""

from functools import partial

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.errors import InputError
from mlregret.core.measures.base import Loss, OfWeights, with_equal_weights
from mlregret.core.measures.per_label import PerLabel, mean_over_targets

_CALIBRATION_BINS = 10


class OfProbabilities(Loss):
    """A measure of the marginals. It gets them whatever the method's `search`."""

    takes = "probabilities"

    def optimal_prediction(self, distribution: Distribution, search: str) -> FloatMatrix:
        """Return `best` for any `search`, since probabilities are not chosen among label sets."""
        return self.best(distribution)

    def best(self, distribution: Distribution) -> FloatMatrix:
        """Predict each label's probability, kept within [0, 1] in spite of rounding."""
        return distribution.marginals().clip(0, 1)


class OfProbabilityMatrices(OfProbabilities):
    """A measure of the marginals that judges all the rows together."""

    is_mean = False


class OfMarginals(PerLabel):
    """A loss per label that the marginals themselves minimise."""

    takes = "probabilities"

    def best(self, distribution: Distribution) -> FloatMatrix:
        """Predict each label's probability."""
        return distribution.marginals()


def _squared(truth: FloatVector, prediction: FloatVector) -> FloatVector:
    return (truth - prediction) ** 2


def _check_probabilities(name: str, probabilities: FloatMatrix) -> None:
    # The tolerance admits marginals summed from single-precision output.
    if (abs(probabilities - 0.5) > 0.5001).any():
        raise InputError(f"{name} needs probabilities between 0 and 1, not scores")


def _log_loss(truth: LabelMatrix, probabilities: FloatMatrix) -> FloatVector:
    _check_probabilities("log_loss", probabilities)
    likelihoods = np.where(truth == 1, probabilities, 1 - probabilities)
    logs = np.log(likelihoods.clip(np.finfo(float).eps, 1))
    return -logs.mean(axis=1) + 0.0  # adding 0 turns -0.0 into 0.0


def _calibration(truth: LabelMatrix, probabilities: FloatMatrix) -> OfWeights:
    _check_probabilities("calibration_error", probabilities)
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    gaps = np.zeros((len(truth), _CALIBRATION_BINS))
    rows = np.arange(len(truth))[:, None]
    np.add.at(gaps, (rows, bins), np.nan_to_num(truth - probabilities))
    known = (~np.isnan(truth)).sum(axis=1)
    return lambda weights: float(abs(weights @ gaps).sum() / (weights @ known))


#: Over the observed targets. It also serves multi-target regression.
squared_error = OfMarginals(
    "squared_error",
    partial(mean_over_targets, _squared),
    _binary_truth=False,
    _binary_prediction=False,
    _allows_missing=True,
    title="squared error",
)
#: Per label. As in scikit-learn, a sure mistake costs -log of the machine epsilon, about 36.
log_loss = OfMarginals(
    "log_loss", _log_loss, _binary_prediction=False, title="log loss", on_known_part=True
)
#: The gap between mean probability and share of true cells, averaged over bins by their sizes.
calibration_error = OfProbabilityMatrices(
    "calibration_error",
    partial(with_equal_weights, _calibration),
    _binary_prediction=False,
    _allows_missing=True,
    title="calibration error",
    weighted=_calibration,
)
