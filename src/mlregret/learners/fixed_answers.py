"""Predictions that a method's definition prescribes, in place of the best one for the loss."""

from collections.abc import Callable

import numpy as np

from mlregret.core.arrays import FloatMatrix, LabelMatrix
from mlregret.core.distributions.estimate import Estimate

Answer = Callable[[Estimate], LabelMatrix | FloatMatrix]
#: A key is a built-in loss's name, or "labels" for every loss that takes 0/1 predictions.
FixedAnswers = dict[str, Answer]


def own_choice(estimate: Estimate) -> LabelMatrix:
    """Return the label sets that the method chose by its own rule."""
    return np.asarray(estimate.predicted, dtype=int)


def under_set_losses(answer: Answer) -> FixedAnswers:
    return {"hamming": answer, "subset": answer, "f1": answer}


def under_rank_losses(answer: Answer) -> FixedAnswers:
    return {"rank": answer, "normalized_rank": answer}
