"""The joint model on the standard splits: beside published figures, and beside `br_linear`."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mlregret.analysis.dependence import INDEPENDENT, JOINT
from mlregret.analysis.differences import Interval, paired_difference
from mlregret.analysis.published import Standing
from mlregret.experiment.scores import Scores
from mlregret.presentation.plotting import COLOURS
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.tables import Titles, with_interval

LINEAR = "br_linear"
CAVEAT = "The published figures are those that we could open, not records."


def published_table(standings: Sequence[Standing]) -> TextTable:
    """Tabulate each published figure beside ours, with its source."""
    rows = [
        [
            row.dataset,
            row.shown_as.heading,
            f"{row.published:g}",
            with_interval(Interval(row.ours, row.low, row.high)),
            _verdict(row.saving),
            row.source,
        ]
        for row in standings
    ]
    header = ["data set", "measure", "published", "ours [95%]", "ours is", "source"]
    return TextTable(header, rows, booktabs=True)


def published_figure(standings: Sequence[Standing]) -> Figure:
    """Plot our results relative to the published figures, since the measures' scales differ."""
    figure = Figure((7.5, 1.5 + 0.28 * len(standings)), layout="constrained")
    axes = figure.add_subplot()
    places = range(len(standings))
    axes.axvline(0, color="black", linewidth=0.8)
    for place, row in enumerate(standings):
        saving, low, high = row.saving
        colour = COLOURS[0] if saving > 0 else COLOURS[4]
        axes.plot([low, high], [place, place], color=colour)
        axes.plot(saving, place, "o", color=colour)
    axes.set_yticks(places, [f"{row.dataset}, {row.shown_as.heading}" for row in standings])
    axes.set_ylim(len(standings), -1)
    values = axes.secondary_yaxis("right")
    values.set_ticks(places, [f"{row.ours:.4f} against {row.published:g}" for row in standings])
    values.tick_params(length=0)
    values.spines["right"].set_visible(False)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel("Published loss saved, with its 95% interval (for ↑, the loss is 1 − value)")
    figure.suptitle(f"The joint model against published figures\n{CAVEAT}", fontsize=10)
    return figure


def splits_table(results: Sequence[Scores], titles: Titles) -> TextTable:
    """Tabulate the joint model beside the linear baseline, for each standard split and measure."""
    methods = (LINEAR, INDEPENDENT, JOINT)
    rows = []
    for scores in results:
        for loss in scores.losses:
            measure = scores.measure(loss)
            sign = -1 if measure.is_gain else 1
            difference = paired_difference([scores], {JOINT: sign, LINEAR: -sign}, loss)
            means = (f"{measure.shown(scores.mean(method, loss)):.4f}" for method in methods)
            gap = with_interval(difference, sign="+")
            rows.append([scores.dataset, measure.heading, *means, gap])
    header = ["data set", "measure", *(titles[method] for method in methods)]
    return TextTable([*header, f"{titles[JOINT]} − {titles[LINEAR]} [95%]"], rows, booktabs=True)


def _verdict(saving: Interval) -> str:
    if saving.low <= 0 <= saving.high:
        return "tied"
    return "better" if saving.estimate > 0 else "worse"
