"""Losses that add up over the labels, and so are decoded label by label."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.errors import InputError
from mlregret.core.measures.base import ArrayLoss, Loss, obeys_conditions
from mlregret.core.measures.loss_tables import loss_table
from mlregret.core.ties import TIE


class PerLabel(Loss):
    """A loss that is a sum of one term per label, so that only the marginals matter."""

    marginals_suffice = True

    @obeys_conditions
    def best(self, distribution: Distribution) -> LabelMatrix:
        """Predict the allowed set whose labels lower the expected loss by most."""
        marginals = distribution.marginals()
        if_absent, if_present = self._changes(distribution.labels)
        expected_change = (1 - marginals) * if_absent + marginals * if_present
        # A label that changes nothing but for rounding is left out.
        margin = TIE * (abs(if_absent) + abs(if_present))
        return distribution.of_highest_gain(-expected_change - margin)

    def _changes(self, labels: int) -> FloatMatrix:
        """Return what predicting each label adds to the loss, if it is absent and if present."""
        none_and_all = np.repeat([[0], [1]], labels, axis=1)
        none_then_each: LabelMatrix = np.eye(labels + 1, labels, k=-1, dtype=np.int8)
        table = loss_table(self, truths=none_and_all, predictions=none_then_each)
        return (table[1:] - table[0]).T

    def _unlisted_risk(self, distribution: Distribution, predictions: FloatMatrix) -> FloatVector:
        # Only the marginals matter, so take the truths that hold the j likeliest labels.
        risks = []
        for marginals, prediction in zip(distribution.marginals(), predictions, strict=True):
            levels = np.unique(np.r_[0, marginals, 1])
            truths = marginals > levels[:-1, None]
            losses = loss_table(self, truths, prediction[None])[0]
            risks.append(losses @ np.diff(levels))
        return np.array(risks)


class Hamming(PerLabel):
    """The share of labels that are wrong."""

    @obeys_conditions
    def best(self, distribution: Distribution) -> LabelMatrix:
        """Predict each label's likelier value, unless conditions make the labels compete."""
        if distribution.is_conditioned:
            return super().best(distribution)
        return (distribution.marginals() > 0.5 + TIE).astype(int)


def decomposable(target_loss: ArrayLoss | Sequence[ArrayLoss], name: str = "decomposable") -> Loss:
    """Return a loss that is the mean of per-target losses over an instance's observed targets.

    Parameters
    ----------
    target_loss : function, or one function per target
        Maps a column of true values and a column of predictions to a column of losses.
    name : str
        What tables and messages call the loss.

    Examples
    --------
    >>> absolute = decomposable(lambda y, f: abs(y - f))
    >>> absolute([[1.0, float("nan"), 4.0]], [[2.0, 7.0, 4.0]])
    0.5
    """
    return PerLabel(
        name,
        partial(mean_over_targets, target_loss),
        _binary_truth=False,
        _binary_prediction=False,
        _allows_missing=True,
    )


def costs(false_positive: ArrayLike, false_negative: ArrayLike) -> Loss:
    """Return a loss that sums the prices of a row's errors.

    Parameters
    ----------
    false_positive : number, or one per label
        The price of giving a label that is not true.
    false_negative : number, or one per label
        The price of missing a true label.

    Examples
    --------
    >>> costs(1, [5, 2, 2])([[1, 0, 1]], [[0, 1, 1]])
    6.0
    """
    try:
        prices = np.array(np.broadcast_arrays(false_positive, false_negative), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("costs must be numbers, as many of one kind as of the other") from error
    if prices.ndim > 2 or not (np.isfinite(prices) & (prices >= 0)).all():
        raise InputError("costs must be finite and not negative: one number, or one per label")
    return PerLabel("cost", partial(_priced, prices), _allows_missing=True, title="cost")


def prices_of(loss: Loss) -> FloatArray | None:
    """Return the prices that `costs` was given, if it made this loss."""
    of_rows = loss._of_rows
    if isinstance(of_rows, partial) and of_rows.func is _priced:
        return of_rows.args[0]
    return None


def _priced(prices: FloatArray, truth: LabelMatrix, prediction: LabelMatrix) -> FloatVector:
    if prices.shape[1:] not in {(), truth.shape[1:]}:
        raise InputError(f"costs were given for {prices.shape[1]} labels, not {truth.shape[1]}")
    false_positive, false_negative = prices
    paid = (prediction > truth) * false_positive + (prediction < truth) * false_negative
    return paid.sum(axis=1)


def mean_over_targets(
    target_loss: ArrayLoss | Sequence[ArrayLoss], truth: FloatMatrix, prediction: FloatMatrix
) -> FloatVector:
    """Return each row's mean loss over its observed targets, or NaN if it has none."""
    targets = truth.shape[1]
    functions = [target_loss] * targets if callable(target_loss) else target_loss
    if len(functions) != targets:
        raise InputError(f"{len(functions)} per-target losses were given for {targets} targets")
    observed = ~np.isnan(truth)
    total = np.zeros(len(truth))
    for target, function in enumerate(functions):
        rows = observed[:, target]
        if rows.any():
            total[rows] += function(truth[rows, target], prediction[rows, target])
    counts = observed.sum(axis=1)
    return total / np.where(counts > 0, counts, np.nan)


def _share_wrong(truth: FloatMatrix, prediction: LabelMatrix) -> FloatVector:
    counts = (~np.isnan(truth)).sum(axis=1)
    return (truth == 1 - prediction).sum(axis=1) / np.where(counts > 0, counts, np.nan)


hamming = Hamming("hamming", _share_wrong, _allows_missing=True, title="Hamming loss")
