"""What a model is: the facts that its file records, and the scores that it expects."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.data.names import listing
from mlregret.learners.base import MultiLabelClassifier

_SCORED = ("hamming", "subset", "micro_f1")


@dataclass(frozen=True)
class Facts:
    """What a model file records of its fit, as JSON values. The names are a stored format."""

    mlregret: str  #: the version that fitted it
    method: str
    seed: int
    chosen: dict[str, Any]  #: the values that were chosen from the method's grid
    label_names: list[str]
    layout: dict[str, Any] = field(repr=False)  #: how the training rows were read
    #: The number of training rows, and of those with each label. Formats before 4 lack them.
    rows: int | None = None
    label_counts: list[int] | None = None

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        """Take the facts from a model file's `about`."""
        return cls(**{own.name: stored[own.name] for own in fields(cls) if own.name in stored})


def scores_on(model: MultiLabelClassifier, estimates: Iterable[Estimate]) -> dict[str, float]:
    """Score labelled estimates, each measure on its own best prediction, as `compare` does."""
    estimates = list(estimates)
    if not estimates:
        return {}
    truth = np.vstack([np.asarray(estimate.truth) for estimate in estimates])
    scores = {}
    for loss in map(resolve, _SCORED):
        value = loss(truth, np.vstack([model.decode(estimate, loss) for estimate in estimates]))
        scores[loss.name] = 1 - value if loss.is_gain else value
    return scores


def summary(about: dict[str, Any]) -> str:
    """Return `Tagger.about` as a few lines for a person."""
    counts = about["label_counts"] or dict.fromkeys(about["label_names"])
    commonest = sorted(counts, key=lambda name: -(counts[name] or 0))
    labels = [name if counts[name] is None else f"{name} ({counts[name]:,})" for name in commonest]
    rows = "" if about["rows"] is None else f" on {about['rows']:,} rows"
    lines = [
        f"{about['method']}, fitted{rows} by mlregret {about['version']}",
        f"columns: {_first_few(about['columns'])}",
        f"labels: {_first_few(labels)}",
    ]
    if about["encoder"]:
        lines.append(f"encoder: {about['encoder']}")
    if about["scores"]:
        scores = (f"{resolve(name).title} {value:.3f}" for name, value in about["scores"].items())
        lines.append(f"on rows that it had not seen: {', '.join(scores)}")
    return "\n".join(lines)


def _first_few(names: list[str]) -> str:
    return listing(names, most=8, quote="")
