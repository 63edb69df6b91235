"""The decoder of a loss that has no formula: try label sets, and keep the one of least risk."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import all_label_sets, distinct_label_sets
from mlregret.core.measures.f1_maximiser import maximise_f1
from mlregret.core.measures.loss_tables import RowLoss, loss_table
from mlregret.core.messages import progress
from mlregret.core.ties import first_best

MAX_SEARCHED_LABELS = 12
DRAWS = 100
THRESHOLDS = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.95])


def check_searchable(labels: int) -> None:
    """Refuse a number of labels at which `best_of_all` would only approximate."""
    if labels > MAX_SEARCHED_LABELS:
        raise InputError(
            "your own loss is minimised over all 2^m label sets, up to "
            f"m = {MAX_SEARCHED_LABELS}; here m = {labels}. Pass search='support' to try only "
            "the sets in the support."
        )


def best_of_all(loss: RowLoss, distribution: Distribution) -> LabelMatrix:
    """Return each row's best of all 2^m label sets or, if they are too many, an approximation."""
    if distribution.labels > MAX_SEARCHED_LABELS:
        return _best_on_draws(loss, distribution)
    candidates = all_label_sets(distribution.labels)
    if distribution.has_rest:
        losses = _full_table(loss, distribution.labels)
    else:
        losses = loss_table(loss, distribution.support, candidates)
    return _best_by_table(distribution, candidates, losses)


def best_of_listed(loss: RowLoss, distribution: Distribution) -> LabelMatrix:
    """Return the best listed set. A sparse row tries only its own sets and its mode."""
    sets = distribution.label_sets
    if distribution.is_dense:
        return _best_by_table(distribution, sets, loss_table(loss, sets, sets))
    best = distribution.mode()
    for row, mode in enumerate(best):
        own_sets = sets[distribution.listed[[row]].indices]
        candidates = np.vstack([own_sets, mode])
        truths, probabilities = distribution.outcomes(row)
        best[row] = _best_for_row(loss, candidates, truths, probabilities)
    return best


def best_of_few_allowed(
    risk: Callable[[Distribution, LabelMatrix], FloatVector], distribution: Distribution
) -> LabelMatrix:
    """Return the least risky of the mode and of the best allowed set at each of THRESHOLDS."""
    marginals = distribution.marginals()
    at_thresholds = [distribution.of_highest_gain(marginals - cut) for cut in THRESHOLDS]
    candidates = np.array([distribution.mode(), *at_thresholds])  # candidates by rows by labels
    risks = np.column_stack([risk(distribution, sets) for sets in candidates])
    return candidates[first_best(-risks), np.arange(distribution.rows)]


def _best_on_draws(loss: RowLoss, distribution: Distribution) -> LabelMatrix:
    """Judge the mode, the F1 maximiser and the marginals cut at THRESHOLDS, on DRAWS sets."""
    best = distribution.mode()
    marginals = distribution.marginals()
    for_f1 = maximise_f1(distribution)
    for row in range(len(best)):
        progress(f"decoding for {loss.name}", row, len(best))
        candidates = np.vstack([best[row], for_f1[row], marginals[row] > THRESHOLDS[:, None]])
        sets, masses = distribution.outcomes(row, DRAWS)
        if len(sets) > DRAWS:  # thin them out, at evenly spaced quantiles
            quantiles = (np.arange(DRAWS) + 0.5) / DRAWS
            drawn, counts = np.unique(masses.cumsum().searchsorted(quantiles), return_counts=True)
            sets = sets[drawn]
            masses = counts / DRAWS
        best[row] = _best_for_row(loss, candidates, sets, masses)
    return best


def _best_for_row(
    loss: RowLoss, candidates: LabelMatrix, truths: LabelMatrix, probabilities: FloatVector
) -> LabelMatrix:
    candidates, _ = distinct_label_sets(candidates)
    losses = loss_table(loss, truths, candidates)
    gains = -probabilities[None] @ losses.T
    return candidates[first_best(gains)]


def _best_by_table(
    distribution: Distribution, candidates: LabelMatrix, losses: FloatMatrix
) -> LabelMatrix:
    """Return each row's best candidate. `losses` is candidates by the sets of the support."""
    chosen = []
    for block in distribution.blocks(cells_per_row=len(candidates)):
        gains = -block.table @ losses.T
        chosen.append(first_best(block.without_forbidden(gains, candidates)))
    return candidates[np.concatenate(chosen)].astype(int)


@lru_cache(maxsize=4)  # it takes 4^m calls of the loss, and every fold asks for it
def _full_table(loss: RowLoss, labels: int) -> FloatMatrix:
    return loss_table(loss, all_label_sets(labels), all_label_sets(labels))
