"""The plots of the `audit` target."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from mlregret.paper.audit.studies import WITHIN_DEVIATIONS
from mlregret.paper.layouts import LOSS_TITLES
from mlregret.presentation.plotting import add_legend, panels, styles


def spread_figure(spread: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """Plot each printed cell's distance from our mean over the repeats, in standard deviations."""
    cells = spread.dropna(subset="paper")
    rows = {dataset: row for row, dataset in enumerate(cells.dataset.unique())}
    figure, all_axes = panels(2, columns=2, width=4, height=1 + 0.35 * len(rows))
    style = styles(titles)
    methods = cells.method.unique()
    for axes, loss in zip(all_axes, ("hamming", "subset"), strict=True):
        axes.axvspan(-WITHIN_DEVIATIONS, WITHIN_DEVIATIONS, color="#eeeeee")
        axes.axvline(0, color="grey", linewidth=0.8)
        for offset, method in enumerate(methods):
            chosen = cells[(cells.loss == loss) & (cells.method == method)]
            heights = chosen.dataset.map(rows) + 0.12 * (offset - (len(methods) - 1) / 2)
            axes.scatter(chosen.deviations, heights, s=18, zorder=2, **style[method])
        axes.set_yticks(range(len(rows)), rows)
        axes.set(title=LOSS_TITLES[loss], xlabel="printed − our mean, in standard deviations")
        axes.invert_yaxis()
    add_legend(figure, [(titles[method], style[method]) for method in methods])
    return figure


def shrinkage_figure(shrinkage: pd.DataFrame) -> Figure:
    """Plot each loss against alpha, as its change from no shrinkage."""
    style = styles(shrinkage.dataset.unique())
    figure, all_axes = panels(2, columns=2, width=4, height=3.3)
    fixed = shrinkage[shrinkage.choice == "fixed"]
    for axes, (loss, curves) in zip(all_axes, fixed.groupby("loss"), strict=True):
        for dataset, curve in curves.groupby("dataset"):
            change = curve.value - curve.value.iloc[-1]
            axes.plot(curve.alpha, change, markersize=3, linewidth=1, **style[dataset])
        axes.axhline(0, color="grey", linewidth=0.8, zorder=0)
        axes.set_yscale("symlog", linthresh=0.01)
        axes.autoscale_view()
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(title=LOSS_TITLES[loss], xlabel="α", ylabel="change from α = 1 (log beyond 0.01)")
    add_legend(figure, list(style.items()), columns=4)
    return figure
