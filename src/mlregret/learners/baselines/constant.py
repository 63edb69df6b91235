"""The best prediction that ignores the features."""

from dataclasses import replace

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.arrays import Features, FloatMatrix, FloatVector, LabelMatrix, Matrix, Seed
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.measures import Loss, LossLike, resolve
from mlregret.learners.base import MultiLabelClassifier
from mlregret.learners.inputs import Groups, Weights, row_count
from mlregret.learners.saving.stored import stored


@stored("constant", "label_sets_", "frequencies_")
class Constant(MultiLabelClassifier):
    """The training frequencies of the label sets, decoded for each loss.

    Unknown labels (NaN) are filled in at each label's rate among the rows where it is known.

    Parameters
    ----------
    loss : as in `BinaryRelevance`
    validate, random_state : unused
        A constant cannot overfit much, so its thresholds come from all training rows.

    Examples
    --------
    >>> model = Constant().fit([[0]] * 10, [[0, 0]] * 4 + [[0, 1]] * 3 + [[1, 1]] * 3)
    >>> model.predict([[5]]).tolist(), model.predict([[5]], loss="subset").tolist()
    ([[0, 1]], [[0, 0]])
    """

    label_sets_: LabelMatrix  #: those seen in training, in lexicographic order
    frequencies_: FloatVector  #: each one's share of the training rows' weight

    _takes_unknown_labels = True

    def __init__(
        self, loss: LossLike = "hamming", validate: bool = False, random_state: Seed = None
    ) -> None:
        self.loss = loss
        self.validate = validate
        self.random_state = random_state

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        self.held_out_ = Estimate(truth=Y)
        if np.isnan(Y).any():
            weights = np.ones(len(Y)) if sample_weight is None else sample_weight
            Y, sample_weight = _filled(Y, weights)
        self.label_sets_, positions = distinct_label_sets(Y)
        counts = np.bincount(positions, sample_weight)
        self.frequencies_ = counts / counts.sum()

    def _estimate(self, X: Features) -> Estimate:
        modes = np.tile(self.label_sets_[self.frequencies_.argmax()], (row_count(X), 1))
        return Estimate(predicted=modes, label_sets=self.label_sets_, frequencies=self.frequencies_)

    def decode(self, estimate: Estimate, loss: LossLike) -> FloatMatrix:
        """Decode one row and repeat its prediction, unless known labels tell the rows apart."""
        if estimate.known is not None:
            return super().decode(estimate, loss)
        rows = _row_count(estimate)
        if estimate.rules:
            first_row = estimate.take(slice(1))
            return super().decode(first_row, loss).repeat(rows, axis=0)
        loss = resolve(loss)
        if held_out := _held_out(estimate, loss):
            one_row = Estimate(marginals=_marginals(estimate, rows=1), held_out=held_out)
        else:
            one_row = _distribution(estimate, rows=1)
        return loss.decode(one_row).repeat(rows, axis=0)

    def marginals_of(self, estimate: Estimate) -> FloatMatrix | None:
        """Return each label's frequency in training, conditioned as the estimate is."""
        if estimate.is_conditioned:
            return super().marginals_of(estimate)
        return _marginals(estimate, _row_count(estimate))

    def adjusted_for(self, estimate: Estimate, loss: Loss) -> Estimate:
        """Give every row the training frequencies as its distribution."""
        distribution = _distribution(estimate, _row_count(estimate))
        return replace(distribution, held_out=_held_out(estimate, loss))

    def _features(self, X: Features, reset: bool = False) -> Matrix:
        if not reset:
            check_is_fitted(self)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.no_validation = True
        tags.classifier_tags.poor_score = True
        return tags


def _filled(Y: LabelMatrix, weights: FloatVector) -> tuple[LabelMatrix, FloatVector]:
    """Return whole rows and their weights, in which each label has exactly its known rate."""
    random = np.random.default_rng(0)
    labels = Y.shape[1]
    known_weights = np.maximum(weights @ ~np.isnan(Y), np.finfo(float).tiny)
    rates = weights @ (Y == 1) / known_weights
    # Each label has a spare row, to split the row at which its rate is reached into a 1 and a 0.
    spare_rows = len(Y) + np.arange(labels)
    Y = np.pad(Y, [(0, labels), (0, 0)])
    weights = np.pad(weights, (0, labels))
    for label in np.flatnonzero(np.isnan(Y).any(axis=0)):
        # In random order, the unknown rows get 1 until their weight reaches the label's rate.
        unknown = random.permutation(np.flatnonzero(np.isnan(Y[:, label])))
        totals = weights[unknown].cumsum()
        wanted = min(rates[label], 1) * totals[-1]
        last = totals.searchsorted(wanted)
        Y[unknown, label] = np.arange(len(unknown)) <= last
        # The weight by which the last one overshoots goes to a copy of it that has 0.
        split_row = unknown[last]
        spare = spare_rows[label]
        Y[spare] = Y[split_row]
        Y[spare, label] = 0
        weights[spare] = totals[last] - wanted
        weights[split_row] -= weights[spare]
    return Y[weights > 0].astype(np.int8), weights[weights > 0]


def _row_count(estimate: Estimate) -> int:
    return len(np.asarray(estimate.predicted))


def _marginals(estimate: Estimate, rows: int) -> FloatMatrix:
    marginals = np.asarray(estimate.frequencies) @ np.asarray(estimate.label_sets)
    return np.tile(np.minimum(marginals, 1), (rows, 1))


def _held_out(estimate: Estimate, loss: Loss) -> Estimate | None:
    """Return the training rows with their marginals, if the loss tunes thresholds on such rows."""
    if not loss.needs_held_out or estimate.held_out is None:
        return None
    truth = np.asarray(estimate.held_out.truth)
    return Estimate(marginals=_marginals(estimate, len(truth)), truth=truth)


def _distribution(estimate: Estimate, rows: int) -> Estimate:
    probabilities = np.tile(np.asarray(estimate.frequencies), (rows, 1))
    return Estimate(label_sets=estimate.label_sets, probabilities=probabilities)
