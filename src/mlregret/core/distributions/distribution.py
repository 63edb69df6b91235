"""The public distribution over label sets. It hands each question to the arithmetic or a loss."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mlregret.core.arrays import BoolVector, FloatMatrix, FloatVector, LabelMatrix, MatrixLike
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.conditioned import Conditioned
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import as_labels, as_matrix
from mlregret.core.measures import Loss, LossLike, resolve
from mlregret.core.measures.loss_tables import losses_against
from mlregret.core.measures.search import check_searchable


class LabelSetDistribution:
    """One distribution over label sets, or a batch of them, stored by its support.

    This is the class for users: it checks its arguments, takes a loss by name, and can be pickled.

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

    _batch: Distribution  #: which does the arithmetic
    _single: bool  #: whether it was given one row, so that results have no axis of rows

    def __init__(self, support: MatrixLike, probabilities: MatrixLike) -> None:
        self._single = np.ndim(probabilities) == 1
        table = [probabilities] if self._single else probabilities
        self._batch = Distribution.from_table(support, table)

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        """Return the distribution that a fitted method estimated."""
        distribution = cls.__new__(cls)
        distribution._single = False
        distribution._batch = distribution_of(estimate)
        return distribution

    @property
    def support(self) -> LabelMatrix:
        """Return the label sets that may occur, in lexicographic order."""
        return self._batch.support

    @property
    def probabilities(self) -> FloatMatrix:
        """Return the probability of each label set in `support`."""
        return self._shaped(self._batch.table)

    def marginals(self) -> FloatMatrix:
        """Return each label's probability of being 1."""
        return self._shaped(self._batch.marginals())

    def probability_of(self, Y: ArrayLike) -> FloatVector:
        """Return the probability of one label set, or of one label set per instance.

        Parameters
        ----------
        Y : 0/1 array
            The label set, or a row for each instance.
        """
        label_sets = as_labels(self._per_row(Y, "Y"), "Y")
        return self._shaped(self._batch.probability_of(label_sets))

    def given(self, known: ArrayLike) -> Self:
        """Condition on the labels that are 0 or 1 in `known`. NaN leaves a label open.

        Parameters
        ----------
        known : array
            One row, or one per instance. Every optimal prediction then keeps those labels.
        """
        cells = as_matrix(self._per_row(known, "known"), "known")
        as_labels(np.where(np.isnan(cells), 0, cells), "known, apart from NaN,")
        batch = self._batch
        result = copy(self)
        if isinstance(batch, Conditioned):
            if (cells == 1 - batch.known).any():
                raise InputError("known contradicts the labels that were given before")
            all_known = np.fmax(cells, batch.known)  # NaN only where both are
            result._batch = Conditioned(batch.prior, batch.rules, all_known)
        else:
            result._batch = Conditioned(batch, rules=None, known=cells)
        return result

    def marginal_modes(self) -> LabelMatrix:
        """Return each label's likelier value, which is the best prediction for Hamming loss."""
        return self.optimal_prediction("hamming")

    def joint_mode(self) -> LabelMatrix:
        """Return the most probable label set, which is the best prediction for subset 0/1 loss."""
        return self.optimal_prediction("subset")

    def most_probable(self, k: int) -> tuple[LabelMatrix, FloatMatrix]:
        """Return the k most probable sets (k by labels), best first, and their probabilities.

        Parameters
        ----------
        k : int
            How many sets to return.
        """
        sets, probabilities = self._batch.most_probable(k)
        return self._shaped(sets), self._shaped(probabilities)

    def is_independent(self, tolerance: float = 1e-9) -> BoolVector:
        """Say whether the total variation distance to the marginals' product is in tolerance.

        Parameters
        ----------
        tolerance : float
            The largest distance that still counts as independence.
        """
        return self._shaped(self._batch.is_independent(tolerance))

    def optimal_prediction(self, loss: LossLike, search: str = "all") -> LabelMatrix | FloatMatrix:
        """Return the prediction of least risk; of several, the lexicographically smallest.

        Parameters
        ----------
        loss : name, Loss or function
            How a prediction is scored.
        search : {"all", "support"}
            "support" tries only the stored label sets, which may miss the optimum. A loss of your
            own needs it above 12 labels, unless it is `decomposable`.
        """
        loss = resolve(loss)
        has_no_decoder = type(loss).best is Loss.best
        if search == "all" and self._batch.is_dense and has_no_decoder:
            check_searchable(self._batch.labels)
        return self._shaped(loss.optimal_prediction(self._batch, search))

    def risk(self, prediction: ArrayLike, loss: LossLike) -> FloatVector:
        """Return the expected loss of one prediction, or of one prediction per instance.

        Parameters
        ----------
        prediction : array
            One row of labels, or one per instance.
        loss : name, Loss or function
            How a prediction is scored.
        """
        return self._shaped(resolve(loss).risk(self._batch, self._per_row(prediction)))

    def regret(self, prediction: ArrayLike, loss: LossLike, search: str = "all") -> FloatVector:
        """Return how far the prediction's risk exceeds that of the optimal prediction.

        Parameters
        ----------
        prediction, loss
            As in `risk`.
        search
            As in `optimal_prediction`.
        """
        risk = self.risk(prediction, loss)
        least_risk = self.risk(self.optimal_prediction(loss, search), loss)
        return risk - least_risk

    def losses_of(self, prediction: ArrayLike, loss: LossLike) -> FloatMatrix:
        """Return, as instances by label sets, the prediction's loss if that set is the truth.

        Parameters
        ----------
        prediction, loss
            As in `risk`.
        """
        return losses_against(resolve(loss), self.support, self._per_row(prediction))

    def _per_row(self, prediction: ArrayLike, name: str = "prediction") -> FloatMatrix:
        """Return a row for each instance, repeating a single one."""
        given = np.shape(prediction)
        shape = (self._batch.rows, self._batch.labels)
        if given not in {shape[1:], shape}:
            raise InputError(f"{name} has shape {given}, not {shape[1:]} or {shape}")
        return np.broadcast_to(prediction, shape)

    def _shaped(self, result: np.ndarray) -> np.ndarray:
        return result[0] if self._single else result

    # The keys of a pickle's state are a stored format.
    def __getstate__(self) -> dict[str, Any]:
        batch = self._batch
        state: dict[str, Any] = {"_single": self._single}
        if isinstance(batch, Conditioned):
            state["_conditions"] = batch.rules, batch.known
            batch = batch.prior
        return state | {
            "support": batch.label_sets,
            "_batch": batch.listed,
            "_has_rest": batch.has_rest,
            "_q": batch.rest_marginals,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_sets" in state:  # as a MixtureDistribution wrote it
            label_sets = state["_sets"]
            listed = state["_listed"]
        else:
            label_sets = state["support"]
            listed = state["_batch"]
        rest_marginals = state["_q"] if state.get("_has_rest") else None
        self._single = state.get("_single", False)
        self._batch = Distribution(label_sets, listed, rest_marginals)
        if "_conditions" in state:
            rules, known = state["_conditions"]
            self._batch = Conditioned(self._batch, rules, known)


MixtureDistribution = LabelSetDistribution  # the name in some pickles of release 0.2
