"""Our results on the standard splits, beside other people's. Nothing that fits may import this."""

import csv
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mlregret.analysis.dependence import JOINT
from mlregret.analysis.differences import Interval, paired_difference
from mlregret.core.locations import PROJECT
from mlregret.core.measures import resolve
from mlregret.experiment.scores import Measure, Scores

#: By a published measure's name: its loss, and how it is shown.
PUBLISHED_MEASURES = {
    "hamming_loss": ("hamming", Measure.of(resolve("hamming"))),
    "subset_accuracy": ("subset", Measure("subset accuracy", True, False)),
    "instance_f1": ("f1", Measure("instance F1", True, False)),
    **{name: (name, Measure.of(resolve(name))) for name in ("jaccard", "micro_f1", "macro_f1")},
}


class Standing(NamedTuple):
    """A published figure, and ours with its 95% interval, both as the source orients them."""

    dataset: str
    measure: str
    published: float
    ours: float
    low: float
    high: float
    source: str

    @property
    def shown_as(self) -> Measure:
        return PUBLISHED_MEASURES[self.measure][1]

    @property
    def saving(self) -> Interval:
        """The share of the published loss that ours saves; negative where ours is worse."""
        theirs, *ours = map(self.shown_as.shown, (self.published, self.ours, self.low, self.high))
        estimate, *ends = (1 - loss / theirs for loss in ours)
        return Interval(estimate, *sorted(ends))


def standings(by_split: Mapping[str, Scores]) -> Iterator[Standing]:
    """One for each published figure whose standard split was scored."""
    with (PROJECT / "data" / "published.csv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["dataset"] in by_split]
    for row in rows:
        loss, measure = PUBLISHED_MEASURES[row["measure"]]
        found = paired_difference([by_split[row["dataset"]]], {JOINT: 1}, loss)
        ours, (low, high) = measure.shown(found.estimate), sorted(map(measure.shown, found[1:]))
        published = float(row["value"])
        yield Standing(row["dataset"], row["measure"], published, ours, low, high, row["source"])
