"""ML-kNN (Zhang and Zhou, Pattern Recognition 2007).

It finds neighbours itself, since a fitted NearestNeighbors could be saved only as a pickle.
"""

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances

from mlregret.core.array_checks import check_indices, check_shape
from mlregret.core.arrays import BoolMatrix, FloatMatrix, IntMatrix, LabelMatrix, Matrix, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.measures import LossLike
from mlregret.core.messages import progress
from mlregret.learners.base import MultiLabelClassifier
from mlregret.learners.inputs import Groups, Weights
from mlregret.learners.saving.stored import stored

_BLOCK_CELLS = 2**22  # distances that are held at once


@stored("mlknn", "rows_", "labels_", "k_", "posteriors_")
class MLkNN(MultiLabelClassifier):
    """Each label's posterior probability, given how many of the k nearest rows have it.

    Distances are Euclidean, and of equally near training rows the earlier counts.

    Parameters
    ----------
    k : int
        At most all the other training rows are used.
    smoothing : float
        Added to every count.
    loss, validate, random_state : as in `BinaryRelevance`
    """

    rows_: Matrix  #: the training rows
    labels_: LabelMatrix  #: their labels
    k_: int  #: how many neighbours count
    posteriors_: FloatMatrix  #: [count, label]: its probability where so many neighbours have it

    def __init__(
        self,
        k: int = 10,
        smoothing: float = 1.0,
        loss: LossLike = "hamming",
        validate: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.k = k
        self.smoothing = smoothing
        self.loss = loss
        self.validate = validate
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        if sample_weight is not None:
            raise InputError("MLkNN takes no sample_weight; leave it out, or choose another method")
        if self.k < 1 or self.smoothing <= 0:
            raise InputError("k must be at least 1, and smoothing must be positive")
        self.rows_ = X.astype(float)
        self.labels_ = Y
        self.k_ = min(self.k, len(Y) - 1)
        counts = self._counts(X, training=True)
        # [value, count, label]: the training rows with that value and so many neighbours with 1.
        seen = np.zeros((2, self.k_ + 1, Y.shape[1]))
        np.add.at(seen, (Y, counts, np.arange(Y.shape[1])), 1)
        totals = seen.sum(axis=1, keepdims=True)
        prior = (self.smoothing + totals) / (2 * self.smoothing + len(Y))
        joint = prior * (self.smoothing + seen) / (self.smoothing * (self.k_ + 1) + totals)
        self.posteriors_ = joint[1] / joint.sum(axis=0)

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        labels = len(self.classes_)
        check_shape(self.labels_, self.rows_.shape[0], labels)
        check_shape(self.posteriors_, self.k_ + 1, labels)
        check_indices(self.labels_, 2)

    def _estimate(self, X: Matrix) -> Estimate:
        return Estimate(marginals=np.take_along_axis(self.posteriors_, self._counts(X), axis=0))

    def _counts(self, X: Matrix, training: bool = False) -> IntMatrix:
        """Count, by row and label, the neighbours with that label. No row is its own neighbour."""
        counts = np.zeros((X.shape[0], self.labels_.shape[1]), dtype=int)
        if not self.k_:
            return counts
        step = max(1, _BLOCK_CELLS // len(self.labels_))
        labels = self.labels_.astype(np.int32)
        for start in range(0, len(counts), step):
            progress("finding neighbours", start, len(counts))
            rows = slice(start, start + step)
            # Rounding keeps ties from being settled by the order of a sum.
            distances = euclidean_distances(X[rows], self.rows_, squared=True).astype(np.float32)
            if training:
                np.fill_diagonal(distances[:, start:], np.inf)
            counts[rows] = sparse.csr_array(_nearest(distances, self.k_)) @ labels
        return counts


def _nearest(distances: FloatMatrix, k: int) -> BoolMatrix:
    """Mark each row's k least distances. Of equal ones, the earlier count."""
    furthest = np.partition(distances, k - 1)[:, [k - 1]]
    is_nearer = distances < furthest
    is_tied = distances == furthest
    room = k - is_nearer.sum(axis=1, keepdims=True)
    has_room = is_tied.cumsum(axis=1, dtype=np.int32) <= room
    return is_nearer | (is_tied & has_room)
