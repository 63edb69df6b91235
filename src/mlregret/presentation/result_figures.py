"""Plots of any experiment's scores: loss against loss, reliability, and ranks."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from mlregret.analysis.differences import LEVEL
from mlregret.core.arrays import FloatMatrix
from mlregret.experiment.diagnostics import BINS
from mlregret.experiment.scores import Scores
from mlregret.presentation.plotting import COLOURS, add_legend, panels, styles
from mlregret.presentation.tables import two_decimals

#: A bin with fewer probabilities than this is mostly noise, and is not drawn.
FEWEST_IN_BIN = 10


def tradeoff_figure(results: Sequence[Scores], titles: Mapping[str, str]) -> Figure:
    """Plot each method's second measure against its first, with a panel per data set."""
    style = styles(titles)
    width, height = (2.7, 2.2) if len(results) > 1 else (6, 3.4)
    figure, all_axes = panels(len(results), columns=3, width=width, height=height)
    for axes, scores in zip(all_axes, results, strict=True):
        x_loss, y_loss = scores.losses[:2]
        x_measure = scores.measure(x_loss)
        y_measure = scores.measure(y_loss)
        for method in scores.methods:
            axes.errorbar(
                x_measure.shown(scores.mean(method, x_loss)),
                y_measure.shown(scores.mean(method, y_loss)),
                xerr=scores.standard_error({method: 1}, x_loss),
                yerr=scores.standard_error({method: 1}, y_loss),
                elinewidth=0.7,
                **style[method],
            )
        axes.set(title=scores.dataset, xlabel=x_measure.heading, ylabel=y_measure.heading)
        axes.locator_params(nbins=4)
    add_legend(figure, [(titles[method], style[method]) for method in titles])
    return figure


def reliability_figure(results: Sequence[Scores], titles: Mapping[str, str]) -> Figure:
    """Plot how often a label is present against the probability that it was given."""
    style = styles(titles)
    drawn = _distinct_curves(results, titles)
    width, height = (2.7, 2.7) if len(results) > 1 else (6, 4)
    figure, all_axes = panels(len(results), columns=3, width=width, height=height)
    for axes, scores in zip(all_axes, results, strict=True):
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8, zorder=0)
        for method in drawn:
            count, summed_probability, present = _bins(scores, method)
            full = count >= FEWEST_IN_BIN * scores.repeats
            mean_probability = summed_probability[full] / count[full]
            share_present = present[full] / count[full]
            axes.plot(
                mean_probability,
                share_present,
                markersize=4,
                linewidth=1,
                clip_on=False,
                **style[method],
            )
        axes.set(title=scores.dataset, xlim=(0, 1), ylim=(0, 1))
        axes.set(xlabel="predicted probability", ylabel="share present")
    if drawn:
        add_legend(figure, [(", ".join(names), style[method]) for method, names in drawn.items()])
    return figure


def _distinct_curves(results: Sequence[Scores], titles: Mapping[str, str]) -> dict[str, list[str]]:
    """Pick one method to draw for each distinct curve, with the titles of all that share it."""
    bins = {method: np.array([_bins(scores, method) for scores in results]) for method in titles}
    drawn: dict[str, list[str]] = {}
    for method in titles:
        if not bins[method].any():
            continue
        twin = next((other for other in drawn if np.allclose(bins[other], bins[method])), method)
        drawn.setdefault(twin, []).append(titles[method])
    return drawn


def _bins(scores: Scores, method: str) -> FloatMatrix:
    """Return the method's `reliability_bins`, which are empty if it gives no probabilities."""
    return np.array(scores.diagnostics.reliability.get(method, np.zeros((3, BINS))))


def critical_difference_figure(
    measure: str,
    p_value: float,
    difference: float,
    averages: Mapping[str, float],
    titles: Mapping[str, str],
) -> Figure:
    """Draw Nemenyi's diagram, in which a bar joins methods whose ranks do not clearly differ."""
    methods = sorted(averages, key=averages.__getitem__)
    ranks = [averages[method] for method in methods]
    k = len(methods)
    # Nemenyi's test is made only once Friedman's has found a difference.
    bars = [(ranks[0], ranks[-1])] if p_value >= LEVEL else _runs_within(ranks, difference)
    half = (k + 1) // 2
    depth = 0.5 * len(bars) + half + 0.5
    figure, (axes,) = panels(1, columns=1, width=6.5, height=0.8 + 0.22 * depth)
    for position, (method, rank) in enumerate(zip(methods, ranks, strict=True)):
        left = position < half
        y = 0.5 * len(bars) + 1 + (position if left else k - 1 - position)
        edge = 1 if left else k
        axes.plot([rank, rank, edge], [0, y, y], color="black", linewidth=0.8, clip_on=False)
        label = f"\u00a0{titles[method]} ({two_decimals(rank)})\u00a0"
        axes.text(edge, y, label, ha="right" if left else "left", va="center")
    for level, bar in enumerate(bars, start=1):
        axes.plot(bar, [0.5 * level] * 2, color=COLOURS[0], linewidth=4, clip_on=False)
    # The figure's title, since long names leave the axes too narrow for one.
    title = (
        f"Average rank, {measure}\nFriedman p = {p_value:.3g}, critical difference {difference:.2f}"
    )
    figure.suptitle(title, fontsize=10, wrap=True)
    axes.set(xlim=(1, k), ylim=(depth, 0), xticks=range(1, k + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure


def _runs_within(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """Return the ends of each longest run of two or more sorted ranks within `difference`."""
    start_for_end: dict[float, float] = {}
    for start in ranks:
        end = max(rank for rank in ranks if rank - start <= difference)
        start_for_end.setdefault(end, start)
    return [
        (start, end)
        for end, start in start_for_end.items()
        if sum(start <= rank <= end for rank in ranks) > 1
    ]
