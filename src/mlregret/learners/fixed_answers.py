"""Predictions that a method's definition prescribes, in place of the best one for the loss."""

from collections.abc import Callable

import numpy as np

from mlregret.core.arrays import FloatMatrix, LabelMatrix
from mlregret.core.distributions.estimate import Estimate

#: Makes the prediction from an estimate.
Answer = Callable[[Estimate], LabelMatrix | FloatMatrix]
#: A key is a built-in loss's name, or "labels" for every loss that takes 0/1 predictions.
FixedAnswers = dict[str, Answer]


def own_choice(estimate: Estimate) -> LabelMatrix:
    """Return the label sets that the method chose by its own rule."""
    return np.asarray(estimate.predicted, dtype=int)


def under_set_losses(answer: Answer) -> FixedAnswers:
    """Prescribe this answer for Hamming loss, subset 0/1 loss and F1."""
    return {"hamming": answer, "subset": answer, "f1": answer}


def under_rank_losses(answer: Answer) -> FixedAnswers:
    """Prescribe this answer for the rank loss, plain and normalised."""
    return {"rank": answer, "normalized_rank": answer}
