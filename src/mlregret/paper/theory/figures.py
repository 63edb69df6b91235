"""The plots of the `theory` target."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mlregret.core.seeds import derive_seed
from mlregret.paper.layouts import LOSS_TITLES
from mlregret.paper.theory.propositions import random_distributions, risks_of_random_predictions
from mlregret.presentation.plotting import COLOURS, add_legend, panels, styles

_REGRETS = {
    "Proposition 3": "subset 0/1 regret\nof the marginal modes",
    "Proposition 4": "Hamming regret\nof the joint mode",
}


def bounds_figure(seed: int, count: int) -> Figure:
    """Plot Proposition 2's region, with the risks of random predictions inside it."""
    figure, all_axes = panels(3, columns=3, width=2.7, height=2.6)
    for axes, m in zip(all_axes, (2, 3, 5), strict=True):
        random = np.random.default_rng(derive_seed(seed, "region", m))
        axes.fill_between([0, 1], [0, 1 / m], [0, 1], color=COLOURS[1], alpha=0.3, linewidth=0)
        distributions = random_distributions(m, count, random)
        subset_risks, hamming_risks = risks_of_random_predictions(distributions, random)
        axes.scatter(subset_risks, hamming_risks, s=3, linewidths=0, color=COLOURS[0])
        axes.set(title=f"m = {m}", xlabel="subset 0/1 risk", ylabel="Hamming risk", aspect=1)
    region = {"marker": "s", "color": COLOURS[1], "alpha": 0.3, "markersize": 10}
    dots = {"marker": ".", "color": COLOURS[0]}
    add_legend(
        figure, [("allowed by Proposition 2", region), ("a distribution and a prediction", dots)]
    )
    return figure


def extremal_figure(extremal: pd.DataFrame) -> Figure:
    """Plot how the regret of the extremal distributions nears each bound as δ falls."""
    figure, all_axes = panels(2, columns=2, width=4, height=2.9)
    style = styles(extremal.labels.unique())
    for axes, (name, curves) in zip(all_axes, extremal.groupby("proposition"), strict=True):
        for m, curve in curves.groupby("labels"):
            axes.plot(curve.delta, curve.regret, markersize=4, linewidth=1, **style[m])
            axes.axhline(curve.bound.iloc[0], linestyle=":", linewidth=1, color="grey")
        title = f"{name} (the same for every m)" if curves.bound.nunique() == 1 else name
        axes.set(title=title, xscale="log", xlabel="δ", ylabel=_REGRETS[name])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.invert_xaxis()
    entries = [(f"m = {m}", style[m]) for m in style]
    entries.append(("bound", {"linestyle": ":", "color": "grey"}))
    add_legend(figure, entries, columns=8)
    return figure


def suprema_figure(suprema: pd.DataFrame) -> Figure:
    """Plot the greatest possible regret beside the stated bound, by the number of labels."""
    figure, all_axes = panels(2, columns=2, width=4, height=2.7)
    bound = {"linestyle": "-", "color": COLOURS[1]}
    unclaimed = {"linestyle": ":", "color": COLOURS[1]}
    true = {"marker": "o", "color": COLOURS[0]}
    for axes, (name, rows) in zip(all_axes, suprema.groupby("proposition"), strict=True):
        axes.plot(rows.labels, rows.bound, **unclaimed)
        axes.plot(rows.labels[rows.applies], rows.bound[rows.applies], **bound)
        axes.plot(rows.labels, rows.supremum, linestyle="none", **true)
        axes.set(
            title=name,
            xlabel="labels, m",
            ylabel=_REGRETS[name],
            xticks=rows.labels,
            ylim=(-0.02, 0.7),
        )
    entries = [
        ("true supremum", true),
        ("stated bound", bound),
        ("the formula where it is not claimed", unclaimed),
    ]
    add_legend(figure, entries)
    return figure


def regret_figure(regrets: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """Plot each method's regret by the size of its training sample, for each problem and loss."""
    problems = regrets.dataset.unique()
    style = styles(titles)
    figure, all_axes = panels(2 * len(problems), columns=2, width=4, height=2.3)
    groups = regrets.groupby(["dataset", "loss"], sort=False)
    for axes, ((problem, loss), curves) in zip(all_axes, groups, strict=True):
        for method, curve in curves.groupby("method"):
            axes.errorbar(
                curve.training_size,
                curve.regret,
                yerr=curve.standard_error,
                markersize=4,
                linewidth=1,
                **style[method],
            )
        axes.set(title=f"{problem}: {LOSS_TITLES[loss]}", xscale="log", ylim=(0, None))
        axes.set(xlabel="training instances", ylabel="exact regret")
        sizes = curves.training_size.unique()
        axes.set_xticks(sizes, labels=[str(size) for size in sizes])
    add_legend(figure, [(titles[method], style[method]) for method in titles])
    return figure
