"""The style, layout and saving that all figures share."""

import math
import warnings
from collections.abc import Hashable, Iterable
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mlregret.storage.atomic import StrPath, atomic

#: Okabe and Ito's palette, which colour-blind readers can tell apart. Shapes say the same again.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^DvPX*<"  # one more than the colours, so that no pair comes twice
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "savefig.dpi": 150,
        "text.parse_math": False,  # a $ in a name is a $
        "pdf.fonttype": 42,  # many publishers refuse the default, Type 3
        "svg.fonttype": "none",  # the browser has more scripts than our font
        "svg.hashsalt": "mlregret",
    }
)


def panels(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    """Make a figure with `count` axes in a grid, each `width` by `height` inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((width * columns, height * rows + 0.4), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, position + 1) for position in range(count)]


def styles(names: Iterable[Hashable]) -> dict[Any, dict[str, Any]]:
    """Give each name a colour and a marker, as keywords for plotting."""
    pairs = zip(names, cycle(COLOURS), cycle(MARKERS), strict=False)
    return {name: {"color": colour, "marker": marker} for name, colour, marker in pairs}


def add_legend(figure: Figure, entries: list[tuple[str, dict[str, Any]]], columns: int = 5) -> None:
    """Put a legend under the figure, with a label and a style for each entry."""
    handles = [Line2D([], [], **{"linestyle": "none", **style}) for _, style in entries]
    labels = [label for label, _ in entries]
    # No more columns than fit the figure, at about 14 letters an inch.
    widest_first = sorted((len(label) + 8 for label in labels), reverse=True)
    fitting = sum(total <= 14 * figure.get_figwidth() for total in accumulate(widest_first))
    columns = min(columns, max(fitting, 1))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def save(figure: Figure, *paths: StrPath) -> None:
    """Write the figure to each path, in the format of its suffix and with no date in it."""
    for path in map(Path, paths):
        with atomic(path) as stream, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(stream, format=path.suffix[1:], metadata=_UNDATED.get(path.suffix))
