"""What the decoders share: the rule for ties, and tables of losses.

Of the predictions whose risks agree to within TIE, the lexicographically smallest wins.
"""

from collections.abc import Hashable
from typing import Protocol

import numpy as np

from mlregret.core.arrays import (
    FloatMatrix,
    FloatVector,
    IntMatrix,
    IntVector,
    LabelMatrix,
    MatrixLike,
)
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.messages import progress

TIE = 1e-12
_BLOCK_CELLS = 2**18


class RowLoss(Hashable, Protocol):
    """What a search needs of a loss."""

    @property
    def name(self) -> str: ...

    def per_instance(self, truth: MatrixLike, prediction: MatrixLike) -> FloatVector: ...


def loss_table(loss: RowLoss, truths: LabelMatrix, predictions: FloatMatrix) -> FloatMatrix:
    """Return the loss of every prediction (rows) against every truth (columns)."""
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


def losses_against(loss: RowLoss, truths: LabelMatrix, predictions: FloatMatrix) -> FloatMatrix:
    """Return `loss_table` for predictions that repeat, working out each distinct one once."""
    if ((predictions == 0) | (predictions == 1)).all():
        distinct, position = distinct_label_sets(predictions.astype(np.int8))
    else:
        distinct, position = np.unique(predictions, axis=0, return_inverse=True)
    return loss_table(loss, truths, distinct)[position]


def first_best(gains: FloatMatrix) -> IntVector:
    """Return each row's first column whose gain is within TIE of the highest."""
    return (gains >= gains.max(axis=1, keepdims=True) - TIE).argmax(axis=1)


def ranks(values: FloatMatrix) -> IntMatrix:
    """Rank each row's values from 0 up. Of tied values, the earlier gets the lower rank."""
    return np.round(values / TIE).argsort(axis=1, kind="stable").argsort(axis=1)
