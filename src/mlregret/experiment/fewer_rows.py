"""A split with only a part of its training rows, for a learning curve."""

from dataclasses import replace

import numpy as np

from mlregret.experiment.splits import Split

#: No part has fewer rows or groups than this, so that every method can be fitted on it.
_FEWEST = 10


def with_fewer_rows(split: Split, one_in: int) -> Split:
    """Keep a random one in so many of the training rows, or of their groups, in their order.

    A smaller part lies within every larger one.
    """
    train = split.train
    units = np.arange(len(train.Y)) if train.groups is None else train.groups
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    places = np.random.default_rng([split.repeat, split.fold, split.seed]).permutation(
        len(distinct)
    )
    is_kept = places[unit_of_row] < max(len(distinct) // one_in, _FEWEST)
    return replace(split, train=train.take(np.flatnonzero(is_kept)))
