"""From the caller's training rows to what the members are fitted on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mlregret.core.arrays import Features, LabelMatrix
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.messages import say
from mlregret.learners.inputs import Groups, Weights, take_rows
from mlregret.learners.joint.copies import merged_groups, number_copies
from mlregret.learners.joint.layers.partial_rows import completed, scarce_labels
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views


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
        X, Y, weights, groups = (take_rows(part, kept) for part in (X, Y, weights, groups))
    numbers = np.arange(len(Y))
    if groups is not None and len(pd.unique(groups)) > 1:
        numbers = pd.factorize(groups, use_na_sentinel=False)[0]
    elif groups is not None:
        say("the training rows are all of one group, so joint holds out single rows")
    rows = fit_scaler(X)
    copies = number_copies(rows, seed)
    _, originals, sizes = np.unique(copies, return_index=True, return_counts=True)
    if len(originals) < 0.9 * len(Y):  # a term or category of one row would pass for common
        scaler = fit_scaler(take_rows(X, originals)).scaler
        rows = Views(X, scaler.transform(X), scaler)
    scarce = scarce_labels(Y)
    sets, position = distinct_label_sets(completed(Y, scarce, seed))
    commonest = np.argsort(-np.bincount(position), kind="stable")
    return Training(
        rows=rows,
        Y=Y,
        weights=(1 if weights is None else weights / weights.mean()) / sizes[copies],
        groups=merged_groups(numbers, copies),
        sets=as_csr(sets[commonest]),
        position=np.argsort(commonest)[position].astype(np.int32),
        scarce=scarce,
        seed=seed,
    )
