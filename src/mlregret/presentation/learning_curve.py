"""A learning curve as a plot, and as a sentence on whether more labelled rows would help."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from mlregret.analysis.differences import ROUNDING
from mlregret.analysis.learning_curve import CurvePoint
from mlregret.experiment.scores import Scores
from mlregret.presentation.plotting import COLOURS, panels
from mlregret.presentation.wording import benefit, in_words, span
from mlregret.storage.atomic import StrPath
from mlregret.storage.spreadsheets import read_records


def read_curve(path: StrPath) -> list[CurvePoint]:
    """Load the points of a stored curve."""
    return [CurvePoint(*row) for row in read_records(path).itertuples(index=False)]


def curve_sentence(points: Sequence[CurvePoint], scores: Scores, title: str) -> str:
    """Say what the last step of the curve shows. `title` is that of its method."""
    *fewer, most = sorted({point.rows for point in points})
    if not fewer:
        return f"{most:,} training rows are too few for a learning curve."
    step = f"going from {fewer[-1]:,} to {most:,} training rows"
    last = [point for point in points if point.rows == most]
    better = [point for point in last if point.saving_low > ROUNDING]
    worse = [point for point in last if point.saving_high < -ROUNDING]
    changes = in_words([_change(point, scores) for point in [*better, *worse] or last])
    if better and not worse:
        return f"More labelled rows would probably help {title}: {step} took {changes}."
    return f"It is not clear that more labelled rows would help {title}: {step} took {changes}."


def _change(point: CurvePoint, scores: Scores) -> str:
    measure = scores.measure(point.loss)
    before = measure.shown(point.mean + point.saving)
    after = measure.shown(point.mean)
    saving = f"{benefit(measure)} {span(point.saving_low, point.saving_high)}"
    return f"{measure.title} from {before:.4f} to {after:.4f} ({saving})"


def curve_figure(points: Sequence[CurvePoint], scores: Scores) -> Figure:
    """Plot each measure against the number of training rows, with 95% intervals."""
    figure, all_axes = panels(len(scores.losses), columns=2, width=3.5, height=2.4)
    for axes, loss in zip(all_axes, scores.losses, strict=True):
        measure = scores.measure(loss)
        own = [point for point in points if point.loss == loss]
        rows = [point.rows for point in own]
        axes.errorbar(
            rows,
            [measure.shown(point.mean) for point in own],
            yerr=np.array([point.high - point.mean for point in own]),
            marker="o",
            color=COLOURS[0],
            elinewidth=0.7,
        )
        axes.set(xscale="log", xlabel="training rows", ylabel=measure.heading)
        axes.set_xticks(rows, [f"{count:,}" for count in rows])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    return figure
