"""Mulan's cross-validation folds, so that WEKA can be run on the same rows."""

import numpy as np

from mlregret.core.arrays import IntVector

_MULTIPLIER = 0x5DEECE66D
_MASK = 2**48 - 1


class JavaRandom:
    """`java.util.Random`, from the specification in its documentation."""

    _state: int  #: 48 bits

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ _MULTIPLIER) & _MASK

    def next_int(self, bound: int) -> int:
        """Return the next whole number from 0 to `bound` - 1, as `nextInt(bound)` does."""
        while True:
            self._state = (self._state * _MULTIPLIER + 0xB) & _MASK
            bits = self._state >> 17
            is_power_of_two = bound & (bound - 1) == 0
            if is_power_of_two:
                return bound * bits >> 31
            # Java rejects the last, incomplete run of `bound` values.
            if bits - bits % bound + bound <= 2**31:
                return bits % bound


def shuffled(count: int, seed: int) -> IntVector:
    """Return the numbers below `count` in the order that WEKA's shuffle gives with this seed."""
    random = JavaRandom(seed)
    order = list(range(count))
    for j in range(count - 1, 0, -1):
        other = random.next_int(j + 1)
        order[j], order[other] = order[other], order[j]
    return np.array(order)


def cross_validation(
    rows: int, folds: int, seed: int, groups: IntVector | None = None
) -> list[tuple[IntVector, IntVector]]:
    """Return each fold's training and test rows. With `groups`, a group stays in one fold."""
    if groups is None:
        blocks = np.array_split(shuffled(rows, seed), folds)
    else:
        _, first_rows = np.unique(groups, return_index=True)
        as_they_come = groups[np.sort(first_rows)]
        order = as_they_come[shuffled(len(as_they_come), seed)]
        blocks = [np.isin(groups, block).nonzero()[0] for block in np.array_split(order, folds)]
    splits = []
    for fold, test in enumerate(blocks):
        train = np.concatenate(blocks[:fold] + blocks[fold + 1 :])
        splits.append((train, test))
    return splits
