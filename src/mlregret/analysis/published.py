"""Our results on the standard splits, beside other people's. Nothing that fits may import this."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mlregret.analysis.dependence import JOINT
from mlregret.analysis.differences import Interval, paired_difference
from mlregret.core.locations import PROJECT
from mlregret.core.measures import resolve
from mlregret.experiment.scores import Measure, Scores
from mlregret.storage.spreadsheets import read_records

#: By a published measure's name: its loss, and how it is shown.
PUBLISHED_MEASURES = {
    "hamming_loss": ("hamming", Measure.of(resolve("hamming"))),
    "subset_accuracy": ("subset", Measure("subset accuracy", True, False)),
    "instance_f1": ("f1", Measure("instance F1", True, False)),
    **{
        name: (name, Measure.of(resolve(name)))
        for name in ("jaccard", "micro_f1", "macro_f1", "micro_average_precision")
    },
}


class Standing(NamedTuple):
    """A published figure beside ours, with our 95% interval, in the source's own measure."""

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
        """Return the share of the published loss that ours saves; negative where ours is worse."""
        theirs, *ours = map(self.shown_as.shown, (self.published, self.ours, self.low, self.high))
        estimate, *ends = (1 - loss / theirs for loss in ours)
        return Interval(estimate, *sorted(ends))


def standings(by_split: Mapping[str, Scores]) -> Iterator[Standing]:
    """Yield our standing against each published figure whose standard split was scored."""
    figures = read_records(PROJECT / "data" / "published.csv")
    for row in figures[figures.dataset.isin(by_split.keys())].itertuples():
        loss, measure = PUBLISHED_MEASURES[row.measure]
        estimate, *ends = paired_difference([by_split[row.dataset]], {JOINT: 1}, loss)
        ours = measure.shown(estimate)
        low, high = sorted(map(measure.shown, ends))
        yield Standing(row.dataset, row.measure, row.value, ours, low, high, row.source)
