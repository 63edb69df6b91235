"""What the decoders share: the rule for ties, and tables of losses.

Of the predictions whose risks agree to within TIE, the lexicographically smallest wins.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.messages import progress

if TYPE_CHECKING:
    from mlregret.core.loss import Loss

TIE = 1e-12
MAX_SEARCHED_LABELS = 12
_BLOCK_CELLS = 2**18


def loss_table(loss: Loss, truths: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """The loss of every prediction (rows) against every truth (columns)."""
    table = np.empty((len(predictions), len(truths)))
    step = max(1, _BLOCK_CELLS // truths.size)
    for start in range(0, len(predictions), step):
        if start:
            progress(f"tabulating {loss.name}", start, len(predictions))
        block = predictions[start : start + step]
        values = loss.per_instance(np.tile(truths, (len(block), 1)), block.repeat(len(truths), 0))
        table[start : start + step] = values.reshape(len(block), -1)
    if not np.isfinite(table).all():
        raise InputError(f"{loss.name} loss must be finite for every pair of label sets")
    return table


def first_best(gains: np.ndarray) -> np.ndarray:
    return (gains >= gains.max(axis=1, keepdims=True) - TIE).argmax(axis=1)


def ranks(values: np.ndarray) -> np.ndarray:
    """0 for each row's smallest value. Of tied values, the earlier gets the lower rank."""
    return np.round(values / TIE).argsort(axis=1, kind="stable").argsort(axis=1)
