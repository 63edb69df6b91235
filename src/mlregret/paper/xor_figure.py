"""Figure 1: the XOR data, and each classifier's decision regions."""

from typing import Any

from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.predictions import MethodFold, method_folds
from mlregret.models.methods import Method
from mlregret.paper.layouts import synthetic_rows
from mlregret.paper.probes import GRID_SIDE, first_training_sample
from mlregret.presentation.plotting import COLOURS, add_legend, panels, styles

#: A label set (y1, y2) is drawn as class 2 * y1 + y2.
_PLACE_VALUES = [2, 1]
_CLASSES = 4


def xor_figure(
    methods: dict[str, Method], titles: dict[str, str], design: dict[str, Any]
) -> Figure:
    """Plot one training sample, and beside it what each method predicts all over the square."""
    problem = PROBLEMS["xor"]
    shown = synthetic_rows("figure1", titles)
    style = styles(range(_CLASSES))
    figure, (data_axes, *region_axes) = panels(1 + len(shown), columns=4, width=2.6, height=3.0)

    sample = first_training_sample(problem, design)
    classes = sample.Y @ _PLACE_VALUES
    data_axes.set(title="Training data", ylabel="x₂")
    for number in range(_CLASSES):
        x1, x2 = sample.X[classes == number].T
        data_axes.scatter(x1, x2, s=8, linewidths=0, **style[number])

    for axes, (name, title) in zip(region_axes, shown.items(), strict=True):
        _draw_regions(axes, next(method_folds(methods[name])), title)
    for axes in figure.axes:
        axes.set(
            xlim=(-1, 1), ylim=(-1, 1), xticks=[-1, 0, 1], yticks=[-1, 0, 1], xlabel="x₁", aspect=1
        )
    entries = [(f"y = ({y1}, {y2})", style[2 * y1 + y2]) for y1, y2 in problem.label_sets]
    add_legend(figure, [*entries, ("hatched: wrong label set", {})])
    return figure


def _draw_regions(axes: Any, grid: MethodFold, title: str) -> None:
    """Colour the grid by the predicted label set, and hatch the points where it is wrong."""
    predicted = (grid.predict("subset") @ _PLACE_VALUES).reshape(GRID_SIDE, GRID_SIDE)
    true = (grid.truth @ _PLACE_VALUES).reshape(GRID_SIDE, GRID_SIDE)
    wrong = predicted != true
    area = {"extent": (-1, 1, -1, 1), "origin": "lower"}
    axes.imshow(
        predicted,
        cmap=ListedColormap(COLOURS[:_CLASSES]),
        vmin=0,
        vmax=_CLASSES - 1,
        interpolation="nearest",
        **area,
    )
    if wrong.any():
        axes.contourf(wrong, levels=[0.5, 1.5], colors="none", hatches=["////"], **area)
    axes.set_title(f"{title}\n{wrong.mean():.1%} wrong")
