"""From the caller's training rows to what the members are fitted on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mlregret.core.arrays import Features, IntVector, LabelMatrix
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.messages import say
from mlregret.learners.inputs import Groups, Weights, take_rows
from mlregret.learners.joint.copies import merged_groups, number_copies
from mlregret.learners.joint.layers.partial_rows import completed, scarce_labels
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views

#: If a smaller share of the rows is left without their copies, the scaler is fitted on those alone.
_FEW_ORIGINALS = 0.9


def prepare(
    X: Features,
    Y: LabelMatrix,
    weights: Weights,
    groups: Groups,
    fit_scaler: Callable[[Features], Views],
    seed: int,
) -> Training:
    """Scale the features, keep copies of a row together, and number the label sets."""
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        X = take_rows(X, kept)
        Y = take_rows(Y, kept)
        weights = take_rows(weights, kept)
        groups = take_rows(groups, kept)
    group_numbers = _numbered(groups, len(Y))
    relative_weights = 1 if weights is None else weights / weights.mean()

    rows = fit_scaler(X)
    copies = number_copies(rows, seed)
    _, originals, copy_counts = np.unique(copies, return_index=True, return_counts=True)
    if len(originals) < _FEW_ORIGINALS * len(Y):
        # A term or category of one row would pass for common.
        scaler = fit_scaler(take_rows(X, originals)).scaler
        rows = Views(raw=X, scaled=scaler.transform(X), scaler=scaler)

    scarce = scarce_labels(Y)
    sets, position = _commonest_first(completed(Y, scarce, seed))
    return Training(
        rows=rows,
        Y=Y,
        weights=relative_weights / copy_counts[copies],
        groups=merged_groups(group_numbers, copies),
        sets=as_csr(sets),
        position=position,
        scarce=scarce,
        seed=seed,
    )


def _numbered(groups: Groups, row_count: int) -> IntVector:
    """Number the groups from 0. Unless there are several, each row is a group of its own."""
    if groups is None:
        return np.arange(row_count)
    if len(pd.unique(groups)) <= 1:
        say("the training rows are all of one group, so joint holds out single rows")
        return np.arange(row_count)
    numbers, _ = pd.factorize(groups, use_na_sentinel=False)
    return numbers


def _commonest_first(Y: LabelMatrix) -> tuple[LabelMatrix, IntVector]:
    """Return the distinct label sets, the commonest first, and each row's place among them."""
    sets, position = distinct_label_sets(Y)
    order = np.argsort(-np.bincount(position), kind="stable")
    rank = np.argsort(order)
    return sets[order], rank[position].astype(np.int32)
