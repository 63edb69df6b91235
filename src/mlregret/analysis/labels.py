"""Precision, recall and F1 of each label, over all test rows together."""

from collections.abc import Iterator
from typing import NamedTuple

from mlregret.experiment.scores import Scores


class LabelScore(NamedTuple):
    """One label's scores under one method. A ratio of 0 to 0 counts as 0, as in scikit-learn."""

    dataset: str
    method: str
    decoded_for: str
    label: str
    support: int  #: the test rows of one repeat that have the label
    precision: float
    recall: float
    f1: float


def label_scores(scores: Scores) -> Iterator[LabelScore]:
    repeats = scores.repeats
    diagnostics = scores.diagnostics
    for method, by_loss in diagnostics.counts.items():
        for loss, counts in by_loss.items():
            for label, true, chosen, both in zip(diagnostics.labels, *counts, strict=True):
                ratios = (
                    both / max(chosen, 1),
                    both / max(true, 1),
                    2 * both / max(true + chosen, 1),
                )
                yield LabelScore(scores.dataset, method, loss, label, true // repeats, *ratios)
