"""1 - F1 per instance. Two empty sets agree, so their loss is 0."""

import numpy as np

from mlregret.core.decoding import TIE, ranks
from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.loss import Loss
from mlregret.core.mixture import MixtureDistribution


class F1(Loss):
    def _best(self, distribution: LabelSetDistribution) -> np.ndarray:
        return np.vstack([_maximiser(block) for block in distribution._blocks()])

    def _risk(self, mixture: MixtureDistribution, predictions: np.ndarray) -> np.ndarray:
        sizes = self._checked(predictions, "prediction", True, False).sum(axis=1)
        f = mixture._empty_probability() * (sizes == 0)
        for k, gains in zip(range(1, int(sizes.max()) + 1), mixture._f1_gains(), strict=False):
            f += (gains * predictions).sum(axis=1) * (sizes == k)
        return 1 - f


def _maximiser(distribution: LabelSetDistribution) -> np.ndarray:
    """The exact maximiser of Dembczyński, Waegeman, Cheng and Hüllermeier (NIPS 2011).

    Among predictions of k labels, expected F1 is a sum of one gain per label, so the best is the
    top k. It remains to compare the sizes.
    """
    rows, labels = distribution._shape
    # By Jensen's inequality, k labels with c expected hits reach at most 2 c / (c + k).
    hits = np.sort(distribution._marginals(), axis=1)[:, ::-1].cumsum(axis=1)
    bounds = 2 * hits / (hits + np.arange(1, labels + 1))
    best_f = distribution._empty_probability()
    best_gains, best_size = np.zeros((rows, labels)), np.zeros((rows, 1), dtype=int)
    for k, gains in enumerate(distribution._f1_gains(), 1):
        f = np.partition(gains, -k, axis=1)[:, -k:].sum(axis=1)
        wins = f > best_f + TIE
        if (tied := ~wins & (f >= best_f - TIE)).any():
            new, old = _top(gains[tied], k), _top(best_gains[tied], best_size[tied])
            wins[tied] = new[np.arange(len(new)), (new != old).argmax(axis=1)] == 0
        best_f[wins], best_gains[wins], best_size[wins] = f[wins], gains[wins], k
        # The margin allows for single-precision probabilities that do not quite sum to 1.
        if k < labels and (bounds[:, k] < best_f - 1e-3).all():
            break
    return _top(best_gains, best_size)


def _top(gains: np.ndarray, size: int | np.ndarray) -> np.ndarray:
    return (ranks(gains) >= gains.shape[1] - size).astype(int)


def _one_minus_f1(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    sizes = truth.sum(axis=1) + prediction.sum(axis=1)
    return (truth != prediction).sum(axis=1) / np.maximum(sizes, 1)


f1 = F1("f1", _one_minus_f1, title="F1", is_gain=True)
