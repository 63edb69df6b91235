"""Our cells plotted against the printed ones."""

import pandas as pd
from matplotlib.figure import Figure

from mlregret.paper.comparison import VERDICTS
from mlregret.paper.layouts import LOSS_TITLES
from mlregret.presentation.plotting import add_legend, panels, styles


def agreement_figure(comparison: pd.DataFrame) -> Figure:
    """Plot ours against the printed value, marked by verdict, with a panel for each loss."""
    figure, all_axes = panels(2, columns=2, width=3.6, height=3.4)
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
