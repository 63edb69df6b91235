"""A measure: how to score a prediction, and how to make the best one."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, SupportsIndex, TypeVar

import numpy as np

from mlregret.core.arrays import (
    BoolVector,
    FloatArray,
    FloatMatrix,
    FloatVector,
    IntVector,
    LabelMatrix,
    MatrixLike,
)
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import aligned, as_labels, as_matrix
from mlregret.core.measures.loss_tables import loss_table, losses_against
from mlregret.core.measures.search import (
    MAX_SEARCHED_LABELS,
    best_of_all,
    best_of_few_allowed,
    best_of_listed,
)

ArrayLoss = Callable[[FloatMatrix, FloatMatrix], FloatVector]
InstanceLoss = Callable[[np.ndarray, np.ndarray], float]
#: The loss of fixed matrices, given how many times each row counts.
OfWeights = Callable[[IntVector], float]
Weighted = Callable[[LabelMatrix, FloatMatrix], OfWeights]
#: The measures that come with the package, by name. The package's `__init__` lists them.
MEASURES: dict[str, "Loss"] = {}
_Decoder = TypeVar("_Decoder", bound=Callable)


def obeys_conditions(best: _Decoder) -> _Decoder:
    """Mark a measure's `best` as giving only label sets that the distribution allows.

    The mark is on the method, so that a subclass which overrides `best` does not inherit it.
    """
    vars(best)["obeys_conditions"] = True
    return best


@dataclass(frozen=True)
class Loss:
    """A loss over matrices with one row per instance. Build one with `measure`.

    This class finds the best prediction by search. A measure that knows better overrides `best`.
    That method may ignore rules and known labels: unless it is marked with `obeys_conditions`,
    `optimal_prediction` sees to them.
    """

    name: str  #: as in a config or a file of scores
    _of_rows: ArrayLoss  #: from the truth and a prediction, a loss per row or one for all
    _binary_truth: bool = True  #: whether to refuse a truth that is not 0 or 1
    _binary_prediction: bool = True  #: whether to refuse such a prediction
    _allows_missing: bool = False  #: whether `_of_rows` itself leaves out NaN in the truth
    _: KW_ONLY
    title: str = ""  #: as in mid-sentence; the name by default
    is_gain: bool = False  #: shown as 1 - loss, so that higher is better
    #: Where it is no mean over rows: the loss from each label's true positives, false positives
    #: and false negatives, along the last axis.
    of_counts: Callable[[FloatArray, FloatArray, FloatArray], FloatArray] | None = None
    #: Or: does once the work, such as sorting, that all resamples of the two matrices share.
    weighted: Weighted | None = None
    #: Whether `_of_rows` treats all labels alike, and so can be given a row's known labels alone.
    on_known_part: bool = False

    #: What a prediction is made of.
    takes: ClassVar[Literal["labels", "scores", "probabilities"]] = "labels"
    is_mean: ClassVar[bool] = True  #: of `per_instance`
    needs_held_out: ClassVar[bool] = False  #: rows, to tune its decoder on
    marginals_suffice: ClassVar[bool] = False  #: so that label dependence cannot help

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.title or self.name)
        # scikit-learn's scorers ask for a function's name.
        object.__setattr__(self, "__name__", self.name)

    def per_instance(self, truth: MatrixLike, prediction: MatrixLike) -> FloatVector:
        """Return one loss per row, which is NaN for a row with too few known labels.

        Parameters
        ----------
        truth, prediction
            As when the loss is called.
        """
        if not self.is_mean:
            raise InputError(
                f"{self.name} is not a mean over rows, so a row has no loss of its own"
            )
        truth, prediction = self._matrices(truth, prediction)
        if not np.isnan(truth).any():
            return self._of_rows(truth, prediction)
        values = np.full(len(truth), np.nan)
        rows = self.usable_rows(truth)
        if rows.any():
            values[rows] = self._of_usable(truth[rows], prediction[rows])
        return values

    def __call__(self, truth: MatrixLike, prediction: MatrixLike) -> float:
        """Return the mean loss over the rows that are usable.

        Parameters
        ----------
        truth : array of shape (rows, labels)
            0 and 1, with NaN for an unknown label.
        prediction : array of the same shape
            Labels, scores or probabilities, whichever the loss takes.
        """
        truth, prediction = self._matrices(truth, prediction)
        if not np.isnan(truth).any():
            return float(np.mean(self._of_rows(truth, prediction)))
        if np.isnan(truth).all():
            raise InputError(f"{self.name} loss: every entry of truth is missing")
        rows = self.usable_rows(truth)
        if not rows.any():
            raise InputError(
                f"{self.name} can only use rows whose labels are all known, and none of these "
                f"{len(truth):,} rows is whole. The built-in measures can use partly known rows"
            )
        return float(np.mean(self._of_usable(truth[rows], prediction[rows])))

    def usable_rows(self, truth: FloatMatrix) -> BoolVector:
        """Say which rows count: those with a known label or, for a user's function, whole ones.

        Such a function may tell labels apart by position, so a row cannot be shortened for it.
        """
        known = ~np.isnan(truth)
        takes_parts = self._allows_missing or self.on_known_part
        fewest_known = 1 if takes_parts else truth.shape[1]
        return known.sum(axis=1) >= fewest_known

    def _of_usable(self, truth: FloatMatrix, prediction: FloatMatrix) -> FloatVector:
        if not self.on_known_part:
            return self._of_rows(truth, prediction)
        known = ~np.isnan(truth)
        values = np.empty(len(truth))
        counts = known.sum(axis=1)
        # Rows with equally many known labels make a matrix of their own.
        for count in np.unique(counts):
            rows = counts == count
            cells = known[rows]
            known_truth = truth[rows][cells].reshape(-1, count)
            its_prediction = prediction[rows][cells].reshape(-1, count)
            values[rows] = self._of_rows(known_truth, its_prediction)
        return values

    def decode(self, estimate: Estimate, search: str = "all") -> LabelMatrix:
        """Return the best prediction that the estimate allows: without probabilities, its own."""
        if estimate.has_probabilities or estimate.is_conditioned:
            return self.optimal_prediction(distribution_of(estimate), search)
        if estimate.predicted is None:
            raise InputError(f"{self.name} loss needs probabilities or predicted labels")
        return estimate.predicted

    def optimal_prediction(self, distribution: Distribution, search: str) -> LabelMatrix:
        """Return each row's best prediction, of "all" or of the sets in the "support".

        Under conditions all the allowed sets compete, whatever `search` is.
        """
        if distribution.is_conditioned:
            return self._best_allowed(distribution)
        if search == "all":
            return self.best(distribution)
        if search == "support":
            return best_of_listed(self, distribution)
        raise InputError(f"search must be 'all' or 'support', not {search!r}")

    def best(self, distribution: Distribution) -> LabelMatrix:
        """Return each row's prediction of least expected loss. This is the measure's decoder."""
        return best_of_all(self, distribution)

    def _best_allowed(self, distribution: Distribution) -> LabelMatrix:
        """Return `best` if it can break no condition, and otherwise search the allowed sets."""
        if self.takes != "labels" or hasattr(self.best, "obeys_conditions"):
            return self.best(distribution)
        if distribution.labels <= MAX_SEARCHED_LABELS:
            return best_of_all(self, distribution)
        best = self.best(distribution)
        forbidden = np.flatnonzero(~distribution.allows(best))
        if len(forbidden):
            best[forbidden] = best_of_few_allowed(self.risk, distribution.take(forbidden))
        return best

    def risk(self, distribution: Distribution, predictions: FloatMatrix) -> FloatVector:
        """Return the expected loss of each row's prediction."""
        has_table = not distribution.has_rest or distribution.labels <= MAX_SEARCHED_LABELS
        table_width = len(distribution.support) if has_table else 0
        risks = []
        start = 0
        for block in distribution.blocks(cells_per_row=table_width):
            block_predictions = predictions[start : start + block.rows]
            start += block.rows
            if has_table:
                losses = losses_against(self, block.support, block_predictions)
                risks.append((block.table * losses).sum(axis=1))
            else:
                risks.append(self._unlisted_risk(block, block_predictions))
        return np.concatenate(risks)

    def _unlisted_risk(self, distribution: Distribution, predictions: FloatMatrix) -> FloatVector:
        """Return the risk where the label sets are too many to list: here by draws from the rest.

        A measure that has an exact formula overrides this.
        """
        risks = []
        for row, prediction in enumerate(predictions):
            truths, probabilities = distribution.outcomes(row)
            losses = loss_table(self, truths, prediction[None])[0]
            risks.append(losses @ probabilities)
        return np.array(risks)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # A built-in loss survives cloning and pickling as itself.
        if MEASURES.get(self.name) is self:
            return _built_in, (self.name,)
        return super().__reduce_ex__(protocol)

    def _matrices(
        self, truth: MatrixLike, prediction: MatrixLike
    ) -> tuple[FloatMatrix, FloatMatrix]:
        prediction = aligned(prediction, truth, f"{self.name} loss: prediction")
        truth = self._checked(truth, "truth", binary=self._binary_truth, may_be_missing=True)
        prediction = self._checked(prediction, "prediction", binary=self._binary_prediction)
        if truth.shape != prediction.shape:
            raise InputError(
                f"{self.name} loss: truth has shape {truth.shape}, "
                f"but prediction has shape {prediction.shape}"
            )
        return truth, prediction

    def _checked(
        self, values: MatrixLike, role: str, *, binary: bool, may_be_missing: bool = False
    ) -> FloatMatrix:
        name = f"{self.name} loss: {role}"
        matrix = as_matrix(values, name)
        absent = np.isnan(matrix)
        if absent.any() and not may_be_missing:
            raise InputError(f"{name} has missing entries, which only the truth may have")
        if binary:
            as_labels(np.where(absent, 0, matrix) if absent.any() else matrix, name)
        return matrix


def with_equal_weights(weighted: Weighted, truth: LabelMatrix, values: FloatMatrix) -> FloatVector:
    """Return the loss in which every row counts once."""
    of_weights = weighted(truth, values)
    return np.array(of_weights(np.ones(len(truth), dtype=int)))


def _built_in(name: str) -> Loss:
    return MEASURES[name]


LossLike = str | Loss | InstanceLoss
