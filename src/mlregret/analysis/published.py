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
    "subset_accuracy": (
        "subset",
        Measure("subset accuracy", is_gain=True, marginals_suffice=False),
    ),
    "instance_f1": ("f1", Measure("instance F1", is_gain=True, marginals_suffice=False)),
    **{
        name: (name, Measure.of(resolve(name)))
        for name in ("jaccard", "micro_f1", "macro_f1", "micro_average_precision", "precision_at_1")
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
        """Return the title and direction of the source's measure."""
        _, measure = PUBLISHED_MEASURES[self.measure]
        return measure

    @property
    def saving(self) -> Interval:
        """Return the share of the published loss that ours saves; negative where ours is worse."""
        as_loss = self.shown_as.shown  # the conversion is its own inverse

        def share_saved(figure: float) -> float:
            return 1 - as_loss(figure) / as_loss(self.published)

        low, high = sorted([share_saved(self.low), share_saved(self.high)])
        return Interval(share_saved(self.ours), low, high)


def standings(by_split: Mapping[str, Scores]) -> Iterator[Standing]:
    """Yield our standing against each published figure whose standard split was scored."""
    figures = read_records(PROJECT / "data" / "published.csv")
    for row in figures[figures.dataset.isin(by_split.keys())].itertuples():
        loss, measure = PUBLISHED_MEASURES[row.measure]
        our_loss = paired_difference([by_split[row.dataset]], {JOINT: 1}, loss)
        low, high = sorted([measure.shown(our_loss.low), measure.shown(our_loss.high)])
        yield Standing(
            dataset=row.dataset,
            measure=row.measure,
            published=row.value,
            ours=measure.shown(our_loss.estimate),
            low=low,
            high=high,
            source=row.source,
        )
