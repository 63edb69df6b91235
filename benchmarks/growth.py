"""Time and memory of each stage at 1, 3 and 10 times a base problem's size."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.jobs import COMPILING, generating
from benchmarks.measuring import RESULTS, machine, measure, python_module
from mlregret.presentation.plotting import add_legend, panels, save, styles

BASE = {"rows": 2000, "features": 50, "labels": 9, "label_sets": 20}
FACTORS = (1, 3, 10)
#: Each with its name in `benchmarks.stages`, and the kind of file it takes.
STAGES = {
    "read CSV": ("read", "csv"),
    "read sparse ARFF": ("read", "arff"),
    **{
        name: (name, "pickle") for name in ("br_svm", "br_mlrules", "lp_plus", "br_linear", "joint")
    },
}


def measure_size(size: dict[str, int]) -> list[dict[str, object]]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, (stage, suffix) in STAGES.items():
            path, making = generating(Path(folder), tuple(size.values()), suffix)
            if not path.exists():
                measure(making)
            rows.append({"stage": title} | measure(python_module("benchmarks.stages", stage, path)))
    print(f"Measured {size}", flush=True)
    return rows


def plot(growth: pd.DataFrame, path: Path) -> None:
    figure, all_axes = panels(2 * len(BASE), len(BASE), 2.4, 2.4)
    style, axes_in_turn = styles(STAGES), iter(all_axes)
    for measured, label in (("cpu_s", "CPU seconds"), ("peak_mb", "peak MB, with imports")):
        for dimension, base in BASE.items():
            axes = next(axes_in_turn)
            for stage, line in growth[growth.dimension == dimension].groupby("stage"):
                axes.plot(line.factor, line[measured], markersize=4, linewidth=1, **style[stage])
            axes.set(xscale="log", xlabel=dimension.replace("_", " "), ylabel=label)
            axes.set(**{"yscale": "log"} if measured == "cpu_s" else {"ylim": (0, None)})
            axes.set_xticks(FACTORS, [str(base * factor) for factor in FACTORS])
            axes.set_xticks([], minor=True)
            axes.yaxis.set_major_formatter("{x:g}")
    add_legend(figure, list(style.items()), columns=7)
    save(figure, path)


def main() -> None:
    measure(COMPILING)
    at_base = measure_size(BASE)
    growth = pd.DataFrame(
        {"dimension": dimension, "factor": factor, **row}
        for dimension, base in BASE.items()
        for factor in FACTORS
        for row in (at_base if factor == 1 else measure_size(BASE | {dimension: base * factor}))
    )
    plot(growth, RESULTS / "growth.png")
    growth.round(3).to_csv(RESULTS / "growth.csv", index=False)
    print(f"Exponents of CPU time, on {machine()}:\n{exponents(growth).round(2)}")


def exponents(growth: pd.DataFrame) -> pd.DataFrame:
    lines = growth.groupby(["stage", "dimension"])[["factor", "cpu_s"]]
    slopes = lines.apply(lambda line: np.polyfit(np.log(line.factor), np.log(line.cpu_s), 1)[0])
    return slopes.unstack().loc[list(STAGES), list(BASE)]


if __name__ == "__main__":
    main()
