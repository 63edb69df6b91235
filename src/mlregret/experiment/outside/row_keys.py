"""Pairing the rows of two files by a key: a column that both have, with a value for each row."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from mlregret.core.arrays import IntVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.columns.guessing import ID_NAME
from mlregret.data.names import folded

#: By the name of a shared column, its cells in the truth and in the predictions.
Shared = Mapping[str, tuple[Sequence[str], Sequence[str]]]


def row_order(path: str, shared: Shared, rows: int, ignored: Collection[str]) -> IntVector:
    """Return the row of `path` for each row of the truth. Refuse columns that contradict it.

    An `ignored` column is the key only if there is no other, and may disagree.
    """
    ignored = set(map(folded, ignored))
    keys = [
        name
        for name, (true, own) in shared.items()
        if len(set(true)) == rows and set(true) == set(own)
    ]
    order = np.arange(rows)
    how = "position"
    if keys:
        # Prefer one that is not ignored, and then one that is named like an ID.
        key = min(keys, key=lambda name: (folded(name) in ignored, not ID_NAME.search(name)))
        true_keys, own_keys = shared[key]
        row_of = {cell: row for row, cell in enumerate(own_keys)}
        order = np.array([row_of[cell] for cell in true_keys])
        how = f"'{key}'"
    for name, (true, own) in shared.items():
        differing = [row for row in range(rows) if true[row] != own[order[row]]]
        if differing and _identifies_rows(name, true, own):
            row = differing[0]
            problem = (
                f"{path}: matched by {how}, row {row + 1} of the truth has {true[row][:40]!r} in "
                f"'{name}', but its prediction has {own[order[row]][:40]!r}"
            )
            if folded(name) not in ignored:
                raise InputError(f"{problem}. Correct it, or --ignore a column that is no key")
            warn(problem)
    if (order != np.arange(rows)).any():
        say(f"{path}: its rows are in another order than the truth's, and are matched by {how}")
    return order


def _identifies_rows(name: str, true: Sequence[str], own: Sequence[str]) -> bool:
    """Tell a key, perhaps with repeated or wrong values, from two columns that share a name."""
    is_reordered = len(set(true)) > 2 and sorted(true) == sorted(own)
    shares_most_values = 2 * len(set(true) & set(own)) > len(true)
    return bool(ID_NAME.search(name)) or is_reordered or shares_most_values
