"""Distributions over label sets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mlregret.core.decoding import MAX_SEARCHED_LABELS, first_best, loss_table
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import all_label_sets, as_labels, as_matrix, distinct_label_sets

if TYPE_CHECKING:
    from mlregret.core.loss import Loss, LossLike

_SEARCH_ROWS = 256


def _resolve(loss: LossLike) -> Loss:
    from mlregret.core.measures import resolve  # the measures import this module

    return resolve(loss)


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
    def of(cls, estimate: Any) -> LabelSetDistribution:
        """Return the distribution that a fitted method estimated."""
        from mlregret.core.estimate import distribution_of

        return distribution_of(estimate)

    @property
    def probabilities(self) -> np.ndarray:
        """In the order of `support`."""
        return self._shaped(self._batch)

    def marginals(self) -> np.ndarray:
        """Each label's probability of being 1."""
        return self._shaped(self._marginals())

    def marginal_modes(self) -> np.ndarray:
        """The optimal prediction for Hamming loss."""
        return self.optimal_prediction("hamming")

    def joint_mode(self) -> np.ndarray:
        """The optimal prediction for subset 0/1 loss."""
        return self.optimal_prediction("subset")

    def most_probable(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k most probable label sets (k by labels), best first, and their probabilities."""
        from mlregret.core.mixture import as_mixture  # which imports this module

        if k < 1:
            raise InputError(f"the number of label sets must be at least 1, not {k}")
        sets, probabilities = as_mixture(self)._most_probable(k)
        return self._shaped(sets), self._shaped(probabilities)

    def optimal_prediction(self, loss: LossLike, search: str = "all") -> np.ndarray:
        """The prediction of least risk; of several, the lexicographically smallest.

        Parameters
        ----------
        loss : name, Loss, or function of one true and one predicted 0/1 vector
        search : {"all", "support"}
            "support" tries only the stored label sets, which may miss the optimum. A loss of
            your own needs it above 12 labels, unless it is `decomposable`.
        """
        if search not in ("all", "support"):
            raise InputError(f"search must be 'all' or 'support', not {search!r}")
        loss = _resolve(loss)
        return self._shaped(loss._best(self) if search == "all" else self._best_listed(loss))

    def risk(self, prediction: Any, loss: LossLike) -> np.ndarray:
        """The expected loss of one prediction, or of one prediction per instance."""
        return self._shaped(self._risk(self._per_row(prediction), _resolve(loss)))

    def _risk(self, predictions: np.ndarray, loss: Loss) -> np.ndarray:
        return (self._batch * self.losses_of(predictions, loss)).sum(axis=1)

    def _per_row(self, prediction: Any) -> np.ndarray:
        if np.shape(prediction) not in {self._shape[1:], self._shape}:
            raise InputError(
                f"prediction has shape {np.shape(prediction)}, "
                f"not {self._shape[1:]} or {self._shape}"
            )
        return np.broadcast_to(prediction, self._shape)

    def losses_of(self, prediction: Any, loss: LossLike) -> np.ndarray:
        """Instances by label sets: the prediction's loss if that label set is the truth."""
        rows = self._per_row(prediction)
        if ((rows == 0) | (rows == 1)).all():
            distinct, position = distinct_label_sets(rows.astype(np.int8))
        else:
            distinct, position = np.unique(rows, axis=0, return_inverse=True)
        return loss_table(_resolve(loss), self.support, distinct)[position]

    def regret(self, prediction: Any, loss: LossLike, search: str = "all") -> np.ndarray:
        """How far the prediction's risk exceeds that of `optimal_prediction(loss, search)`."""
        return self.risk(prediction, loss) - self.risk(self.optimal_prediction(loss, search), loss)

    def is_independent(self, tolerance: float = 1e-9) -> np.ndarray:
        """Whether the total variation distance to the product of the marginals is in tolerance."""
        marginals = self._marginals()
        product = np.ones_like(self._batch)
        for label, present in enumerate(self.support.T):
            marginal = marginals[:, [label]]
            product *= np.where(present, marginal, 1 - marginal)
        outside_support = 1 - product.sum(axis=1)
        distance = (np.abs(self._batch - product).sum(axis=1) + outside_support) / 2
        return self._shaped(distance <= tolerance)

    def _shaped(self, batch: np.ndarray) -> np.ndarray:
        return batch[0] if self._single else batch

    # What the measures' decoders ask of a distribution. Each result has a row per instance.

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self._batch), self.support.shape[1]

    def _blocks(self) -> Iterator[Self]:
        """Consecutive instances, few enough for `_f1_gains`."""
        yield self

    def _marginals(self) -> np.ndarray:
        return self._batch @ self.support

    def _mode(self) -> np.ndarray:
        return self.support[first_best(self._batch)].astype(int)

    def _empty_probability(self) -> np.ndarray:
        return self._batch[:, ~self.support.any(axis=1)].sum(axis=1)

    def _f1_gains(self) -> Iterator[np.ndarray]:
        """For k = 1, 2, ...: the expectation of 2 y_i / (|y| + k), for each label i."""
        sizes = self.support.sum(axis=1, dtype=int)
        for k in range(1, self._shape[1] + 1):
            yield self._batch @ (2 * self.support / (sizes + k)[:, None])

    def _marginals_per_pair(self) -> np.ndarray:
        """Each set weighed by 1 / its (relevant, irrelevant) pairs, up to a constant per row."""
        sizes = self.support.sum(axis=1, dtype=int)
        return self._batch / np.maximum(sizes * (self._shape[1] - sizes), 1) @ self.support

    def _best_listed(self, loss: Loss) -> np.ndarray:
        return self._best_of(self.support, loss_table(loss, self.support, self.support))

    def _best_of_all(self, loss: Loss) -> np.ndarray:
        labels = self._shape[1]
        if labels > MAX_SEARCHED_LABELS:
            raise InputError(
                "your own loss is minimised over all 2^m label sets, up to "
                f"m = {MAX_SEARCHED_LABELS}; here m = {labels}. Pass search='support' to try only "
                "the sets in the support."
            )
        candidates = all_label_sets(labels)
        return self._best_of(candidates, loss_table(loss, self.support, candidates))

    def _best_of(self, candidates: np.ndarray, table: np.ndarray) -> np.ndarray:
        blocks = np.array_split(self._batch, len(self._batch) // _SEARCH_ROWS + 1)
        chosen = np.concatenate([first_best(-block @ table.T) for block in blocks])
        return candidates[chosen].astype(int)
