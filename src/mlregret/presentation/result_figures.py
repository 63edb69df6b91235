"""Plots of the scores: against the paper, loss against loss, and ranks."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from mlregret.paper.comparison import VERDICTS
from mlregret.paper.layouts import LOSS_TITLES, two_decimals
from mlregret.presentation.plotting import COLOURS, add_legend, panels, styles


def agreement_figure(comparison: pd.DataFrame) -> Figure:
    figure, all_axes = panels(2, 2, 3.6, 3.4)
    style = styles(VERDICTS)
    style["differs"]["color"] = "black"
    for axes, (loss, cells) in zip(all_axes, comparison.groupby("loss"), strict=True):
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8, zorder=0)
        for verdict in VERDICTS:
            chosen = cells[cells.verdict == verdict]
            axes.scatter(chosen.paper, chosen.ours, s=18, **style[verdict])
        axes.set(title=LOSS_TITLES[loss], xlabel="printed", ylabel="ours", aspect=1)
    add_legend(figure, list(style.items()))
    return figure


def tradeoff_figure(summary: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """Per data set, each method's Hamming loss against its subset 0/1 loss."""
    datasets, style = summary.dataset.unique(), styles(titles)
    size = (2.7, 2.2) if len(datasets) > 1 else (6, 3.4)
    figure, all_axes = panels(len(datasets), 3, *size)
    cells = summary.set_index(["dataset", "method", "loss"]).to_dict("index")
    for axes, dataset in zip(all_axes, datasets, strict=True):
        for method in titles:
            x, y = cells[dataset, method, "hamming"], cells[dataset, method, "subset"]
            errors = y["standard_error"], x["standard_error"]
            axes.errorbar(x["mean"], y["mean"], *errors, elinewidth=0.7, **style[method])
        axes.set(title=dataset, xlabel=LOSS_TITLES["hamming"], ylabel=LOSS_TITLES["subset"])
        axes.locator_params(nbins=4)
    add_legend(figure, [(titles[method], style[method]) for method in titles])
    return figure


def critical_difference_figure(
    loss: str, difference: float, averages: Mapping[str, float], titles: Mapping[str, str]
) -> Figure:
    """Nemenyi's diagram: a bar joins methods whose average ranks do not differ significantly."""
    methods = sorted(averages, key=averages.__getitem__)
    ranks, k = [averages[method] for method in methods], len(methods)
    reach = [max(r for r in ranks if r - start <= difference) for start in ranks]
    bars = [(ranks[reach.index(end)], end) for end in dict.fromkeys(reach)]
    bars = [(start, end) for start, end in bars if sum(start <= r <= end for r in ranks) > 1]
    half = (k + 1) // 2
    depth = 0.5 * len(bars) + half + 0.5
    figure, (axes,) = panels(1, 1, 6.5, 0.7 + 0.22 * depth)
    for position, (method, rank) in enumerate(zip(methods, ranks, strict=True)):
        left = position < half
        y, edge = 0.5 * len(bars) + 1 + (position if left else k - 1 - position), 1 if left else k
        axes.plot([rank, rank, edge], [0, y, y], color="black", linewidth=0.8, clip_on=False)
        label = f"\u00a0{titles[method]} ({two_decimals(rank)})\u00a0"
        axes.text(edge, y, label, ha="right" if left else "left", va="center")
    for level, bar in enumerate(bars, start=1):
        axes.plot(bar, [0.5 * level] * 2, color=COLOURS[0], linewidth=4, clip_on=False)
    title = f"Average rank, {LOSS_TITLES[loss]} (critical difference {difference:.2f})"
    axes.set(title=title, xlim=(1, k), ylim=(depth, 0), xticks=range(1, k + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure
