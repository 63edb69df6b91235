"""Figure 1: the XOR data, and each classifier's decision regions."""

from typing import Any

from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.predictions import method_folds
from mlregret.models.methods import Method
from mlregret.paper.layouts import synthetic_rows
from mlregret.paper.probes import GRID_SIDE, first_training_sample
from mlregret.presentation.plotting import COLOURS, add_legend, panels, styles


def xor_figure(
    methods: dict[str, Method], titles: dict[str, str], design: dict[str, Any]
) -> Figure:
    problem = PROBLEMS["xor"]
    shown = synthetic_rows("figure1", titles)
    sample = first_training_sample(problem, design)
    style = styles(range(4))
    classes = sample.Y @ [2, 1]
    figure, (data_axes, *region_axes) = panels(1 + len(shown), 4, 2.6, 3.0)
    data_axes.set(title="Training data", ylabel="x₂")
    for number in range(4):
        data_axes.scatter(*sample.X[classes == number].T, s=8, linewidths=0, **style[number])
    for axes, (name, title) in zip(region_axes, shown.items(), strict=True):
        fold = next(method_folds(methods[name]))
        regions = (fold.predict("subset") @ [2, 1]).reshape(GRID_SIDE, GRID_SIDE)
        wrong = regions != (fold.truth @ [2, 1]).reshape(regions.shape)
        area = {"extent": (-1, 1, -1, 1), "origin": "lower"}
        axes.imshow(
            regions,
            cmap=ListedColormap(COLOURS[:4]),
            vmin=0,
            vmax=3,
            interpolation="nearest",
            **area,
        )
        if wrong.any():
            axes.contourf(wrong, levels=[0.5, 1.5], colors="none", hatches=["////"], **area)
        axes.set_title(f"{title}\n{wrong.mean():.1%} wrong")
    for axes in figure.axes:
        axes.set(
            xlim=(-1, 1), ylim=(-1, 1), xticks=[-1, 0, 1], yticks=[-1, 0, 1], xlabel="x₁", aspect=1
        )
    entries = [(f"y = ({y1}, {y2})", style[2 * y1 + y2]) for y1, y2 in problem.label_sets]
    add_legend(figure, [*entries, ("hatched: wrong label set", {})])
    return figure
