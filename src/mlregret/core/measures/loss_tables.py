"""Tables of a loss, with a row for each prediction and a column for each true label set."""

from collections.abc import Hashable
from typing import Protocol

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, LabelMatrix, MatrixLike
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.messages import progress

_BLOCK_CELLS = 2**18


class RowLoss(Hashable, Protocol):
    """What a table or a search needs of a loss."""

    @property
    def name(self) -> str:
        """Return what messages call the loss."""

    def per_instance(self, truth: MatrixLike, prediction: MatrixLike) -> FloatVector:
        """Return one loss per row."""


def loss_table(loss: RowLoss, truths: LabelMatrix, predictions: FloatMatrix) -> FloatMatrix:
    """Return the loss of every prediction (rows) against every truth (columns)."""
    table = np.empty((len(predictions), len(truths)))
    step = max(1, _BLOCK_CELLS // truths.size)
    for start in range(0, len(predictions), step):
        if start:
            progress(f"tabulating {loss.name}", start, len(predictions))
        block = predictions[start : start + step]
        truth_of_pair = np.tile(truths, (len(block), 1))
        prediction_of_pair = block.repeat(len(truths), axis=0)
        values = loss.per_instance(truth_of_pair, prediction_of_pair)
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
