"""The table of measures. To add one, write its file and name it here."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from mlregret.core.errors import InputError, suggestion
from mlregret.core.measures.base import MEASURES, Loss, LossLike
from mlregret.core.measures.curves import (
    macro_auc,
    macro_average_precision,
    micro_average_precision,
)
from mlregret.core.measures.f1 import f1
from mlregret.core.measures.guessed import read_named, read_unnamed
from mlregret.core.measures.jaccard import jaccard
from mlregret.core.measures.per_label import costs, hamming
from mlregret.core.measures.probabilities import calibration_error, log_loss, squared_error
from mlregret.core.measures.rank import normalized_rank, rank
from mlregret.core.measures.retrieval import average_precision, coverage, one_error, precision_at
from mlregret.core.measures.subset import subset
from mlregret.core.measures.thresholded_f1 import macro_f1, micro_f1
from mlregret.core.names import imported

__all__ = ["MEASURES", "Loss", "LossLike", "costs", "resolve"]

MEASURES |= {
    loss.name: loss
    for loss in (
        hamming,
        subset,
        f1,
        rank,
        normalized_rank,
        squared_error,
        jaccard,
        micro_f1,
        macro_f1,
        average_precision,
        one_error,
        coverage,
        log_loss,
        macro_auc,
        micro_average_precision,
        macro_average_precision,
        calibration_error,
    )
}


def resolve(loss: LossLike) -> Loss:
    """Return the Loss for a name in MEASURES, "precision_at_K", "module.name" or a function."""
    if isinstance(loss, Loss):
        return loss
    if callable(loss):
        return read_unnamed(loss)
    if loss in MEASURES:
        return MEASURES[loss]
    name = str(loss)
    if match := re.fullmatch(r"precision_at_([1-9][0-9]*)", name):
        return precision_at(int(match[1]))
    if re.fullmatch(r"\w+(\.\w+)+", name):
        found = imported(name, role="loss")
        if not callable(found):
            raise InputError(f"the loss {name} must be a function or a Loss")
        return _named(found, name)
    if name == "cost":
        raise InputError("the loss 'cost' needs prices: give a costs file, or use losses.costs")
    raise InputError(
        f"unknown loss {loss!r}{suggestion(name, MEASURES)}: give a function, module.function, "
        f"or one of {', '.join(MEASURES)}, precision_at_K (K = 1, 2, ...)"
    )


@cache
def _named(found: Loss | Callable, name: str) -> Loss:
    """Return a user's measure under the name that they gave for it."""
    if isinstance(found, Loss):
        return replace(found, name=name, title="")
    return read_named(found, name)
