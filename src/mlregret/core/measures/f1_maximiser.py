"""The decoder for F1. It stands apart since Jaccard's decoder and the search start from it."""

import numpy as np

from mlregret.core.arrays import BoolVector, FloatMatrix, IntMatrix, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.by_size import marginals_over_size
from mlregret.core.ties import TIE, ranks


def maximise_f1(distribution: Distribution) -> LabelMatrix:
    """Maximise expected F1 exactly (Dembczyński, Waegeman, Cheng and Hüllermeier, NIPS 2011).

    Among predictions of k labels, expected F1 is a sum of one gain per label, so the best is the
    top k. It remains to compare the sizes.
    """
    return np.vstack([_maximise_block(block) for block in distribution.blocks()])


def _maximise_block(distribution: Distribution) -> LabelMatrix:
    rows = distribution.rows
    labels = distribution.labels
    # By Jensen's inequality, k labels with c expected hits reach at most 2 c / (c + k).
    hits = np.sort(distribution.marginals(), axis=1)[:, ::-1].cumsum(axis=1)
    bounds = 2 * hits / (hits + np.arange(1, labels + 1))
    best_f1 = distribution.probability_of_no_label()
    best_gains = np.zeros((rows, labels))
    best_size = np.zeros((rows, 1), dtype=int)
    for k, means in enumerate(marginals_over_size(distribution), start=1):
        gains = 2 * means
        f1 = np.partition(gains, -k, axis=1)[:, -k:].sum(axis=1)
        wins = f1 > best_f1 + TIE
        tied = ~wins & (f1 >= best_f1 - TIE)
        if tied.any():
            challenger = _top(gains[tied], k)
            holder = _top(best_gains[tied], best_size[tied])
            wins[tied] = _comes_first(challenger, holder)
        best_f1[wins] = f1[wins]
        best_gains[wins] = gains[wins]
        best_size[wins] = k
        # The margin allows for single-precision probabilities that do not quite sum to 1.
        if k < labels and (bounds[:, k] < best_f1 - 1e-3).all():
            break
    return _top(best_gains, best_size)


def _top(gains: FloatMatrix, size: int | IntMatrix) -> LabelMatrix:
    """Return the label sets made of each row's `size` labels of highest gain."""
    return (ranks(gains) >= gains.shape[1] - size).astype(int)


def _comes_first(label_sets: LabelMatrix, others: LabelMatrix) -> BoolVector:
    """Say for each row of two different sets whether the first is lexicographically smaller."""
    first_difference = (label_sets != others).argmax(axis=1)
    return label_sets[np.arange(len(label_sets)), first_difference] == 0
