"""What a model is: the facts that its file records, and a summary for a person."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from mlregret.core.measures import resolve
from mlregret.data.labels.reading import is_backlog
from mlregret.data.names import listing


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
    untagged_rows: int | None = (
        None  #: the training rows in which every label is known to be absent
    )

    @property
    def may_be_backlog(self) -> bool:
        """Tell whether most training rows had an empty cell of tags, unexplained by the user."""
        return is_backlog(self.layout, self.untagged_rows or 0, self.rows or 0)

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        """Take the facts from a model file's `about`."""
        return cls(**{own.name: stored[own.name] for own in fields(cls) if own.name in stored})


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
    if about["basis"]:
        lines.append(f"its promises hold if {about['basis']}")
    return "\n".join(lines)


def _first_few(names: list[str]) -> str:
    return listing(names, most=8, quote="")
