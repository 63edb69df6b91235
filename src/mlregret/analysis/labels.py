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
    """Yield each label's scores, for each method and each loss that it decoded 0/1 labels for."""
    repeats = scores.repeats
    diagnostics = scores.diagnostics
    for method, by_loss in diagnostics.counts.items():
        for loss, (true, chosen, both) in by_loss.items():
            for i, label in enumerate(diagnostics.labels):
                yield LabelScore(
                    dataset=scores.dataset,
                    method=method,
                    decoded_for=loss,
                    label=label,
                    support=true[i] // repeats,
                    precision=both[i] / max(chosen[i], 1),
                    recall=both[i] / max(true[i], 1),
                    f1=2 * both[i] / max(true[i] + chosen[i], 1),
                )
