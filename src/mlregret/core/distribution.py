"""Distributions over label sets."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from mlregret.core import decoding
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels, as_matrix, distinct_label_sets
from mlregret.losses import LossLike, resolve

_BLOCK_ROWS = 64


class LabelSetDistribution:
    """One distribution over label sets, or a batch of them, stored by its support.

    Parameters
    ----------
    support : array of shape (label sets, labels)
        Distinct 0/1 vectors. They are kept in lexicographic order.
    probabilities : array of shape (label sets,) or (instances, label sets)
        With a batch, every result has one row or value per instance.

    Examples
    --------
    >>> p = LabelSetDistribution([[0, 0], [0, 1], [1, 1]], [0.4, 0.25, 0.35])
    >>> p.marginal_modes().tolist(), p.joint_mode().tolist()
    ([0, 1], [0, 0])
    >>> round(float(p.regret(p.joint_mode(), "hamming")), 3)
    0.1
    """

    def __init__(self, support: Any, probabilities: Any) -> None:
        given = as_labels(support, "support")
        self.support, position = distinct_label_sets(given)
        if len(self.support) < len(given):
            raise InputError("support lists a label set twice")
        self._single = np.ndim(probabilities) == 1
        batch = as_matrix([probabilities] if self._single else probabilities, "probabilities")
        if batch.shape[1] != len(given):
            raise InputError(f"{batch.shape[1]} probabilities for {len(given)} label sets")
        # The tolerance admits a classifier's single-precision output.
        if (batch < 0).any() or not np.allclose(batch.sum(axis=1), 1, rtol=0, atol=1e-4):
            raise InputError("probabilities must be non-negative and sum to 1 for each instance")
        self._batch = batch[:, position.argsort()]

    @classmethod
    def _from_sparse(cls, support: np.ndarray, probabilities: Any) -> Iterator[Self]:
        """Blocks of instances, each over just the label sets that it uses."""
        for start in range(0, probabilities.shape[0], _BLOCK_ROWS):
            block = probabilities[start : start + _BLOCK_ROWS]
            used = np.unique(block.indices)
            yield cls(support[used], block[:, used].toarray())

    @property
    def probabilities(self) -> np.ndarray:
        """In the order of `support`."""
        return self._shaped(self._batch)

    def marginals(self) -> np.ndarray:
        """Each label's probability of being 1."""
        return self._shaped(decoding.marginals(self.support, self._batch))

    def marginal_modes(self) -> np.ndarray:
        """The optimal prediction for Hamming loss."""
        return self.optimal_prediction("hamming")

    def joint_mode(self) -> np.ndarray:
        """The optimal prediction for subset 0/1 loss."""
        return self.optimal_prediction("subset")

    def optimal_prediction(self, loss: LossLike, search: str = "all") -> np.ndarray:
        """The prediction of least risk; of several, the lexicographically smallest.

        Parameters
        ----------
        loss : name, Loss, or function of one true and one predicted 0/1 vector
        search : {"all", "support"}
            "support" tries only the stored label sets, which may miss the optimum. A loss of
            your own needs it above 12 labels.
        """
        return self._shaped(decoding.decode(self.support, self._batch, resolve(loss), search))

    def risk(self, prediction: Any, loss: LossLike) -> np.ndarray:
        """The expected loss of one prediction, or of one prediction per instance."""
        return self._shaped((self._batch * self._losses_of(prediction, loss)).sum(axis=1))

    def _losses_of(self, prediction: Any, loss: LossLike) -> np.ndarray:
        """Instances by label sets: the prediction's loss if that label set is the truth."""
        instances, labels = len(self._batch), self.support.shape[1]
        if np.shape(prediction) not in {(labels,), (instances, labels)}:
            raise InputError(
                f"prediction has shape {np.shape(prediction)}, "
                f"not {(labels,)} or {(instances, labels)}"
            )
        rows = np.broadcast_to(prediction, (instances, labels))
        if ((rows == 0) | (rows == 1)).all():
            distinct, position = distinct_label_sets(rows.astype(np.int8))
        else:
            distinct, position = np.unique(rows, axis=0, return_inverse=True)
        return decoding.loss_table(resolve(loss), self.support, distinct)[position]

    def regret(self, prediction: Any, loss: LossLike, search: str = "all") -> np.ndarray:
        """How far the prediction's risk exceeds that of `optimal_prediction(loss, search)`."""
        return self.risk(prediction, loss) - self.risk(self.optimal_prediction(loss, search), loss)

    def is_independent(self, tolerance: float = 1e-9) -> np.ndarray:
        """Whether the total variation distance to the product of the marginals is in tolerance."""
        marginals = decoding.marginals(self.support, self._batch)
        product = np.ones_like(self._batch)
        for label, present in enumerate(self.support.T):
            marginal = marginals[:, [label]]
            product *= np.where(present, marginal, 1 - marginal)
        outside_support = 1 - product.sum(axis=1)
        distance = (np.abs(self._batch - product).sum(axis=1) + outside_support) / 2
        return self._shaped(distance <= tolerance)

    def _shaped(self, batch: np.ndarray) -> np.ndarray:
        return batch[0] if self._single else batch
