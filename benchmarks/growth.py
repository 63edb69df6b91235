"""Time and memory at 1, 3 and 10 times a base problem's size; then one large problem."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import RESULTS, machine, measure, python_module
from mlregret.presentation.plotting import add_legend, panels, save, styles

BASE = {"rows": 2000, "features": 50, "labels": 9, "label_sets": 20}
LARGE = {"rows": 40_000, "features": 120, "labels": 100, "label_sets": 2000}
FACTORS = (1, 3, 10)
STAGES = ("read CSV", "read sparse ARFF", "BR SVM", "BR MLRules", "LP pSVM", "score and aggregate")
_LOGISTIC = {"type": "br", "learner": "sklearn.linear_model.LogisticRegression"}


def stage_command(stage: str, folder: str, size: dict[str, int]) -> list[object]:
    return python_module("benchmarks.growth_stage", stage, folder, json.dumps(size))


def measure_size(size: dict[str, int]) -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as folder:
        measure(stage_command("generate", folder, size))
        usages = {stage: measure(stage_command(stage, folder, size)) for stage in STAGES}
    return [{"stage": s, "cpu_s": float(u.output), "peak_mb": u.peak_mb} for s, u in usages.items()]


def plot(growth: pd.DataFrame, path: Path) -> None:
    figure, all_axes = panels(2 * len(BASE), len(BASE), 2.4, 2.4)
    style, axes_in_turn = styles(STAGES), iter(all_axes)
    for measured, label in (("cpu_s", "CPU seconds"), ("peak_mb", "peak MB, with imports")):
        for dimension, base in BASE.items():
            axes = next(axes_in_turn)
            for stage, line in growth[growth.dimension == dimension].groupby("stage"):
                axes.plot(line.factor, line[measured], markersize=4, linewidth=1, **style[stage])
            axes.set(xscale="log", xlabel=dimension.replace("_", " "), ylabel=label)
            axes.set(**{"yscale": "log"} if measured == "cpu_s" else {"ylim": (0, 1000)})
            axes.set_xticks(FACTORS, [str(base * factor) for factor in FACTORS])
            axes.set_xticks([], minor=True)
            axes.yaxis.set_major_formatter("{x:g}")
    add_legend(figure, list(style.items()), columns=6)
    save(figure, path)


def measure_large() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(stage_command("generate", folder, LARGE))
        overlay = Path(folder, "overlay.json")
        overlay.write_text(json.dumps({"method_definitions": {"br_logistic": _LOGISTIC}}))
        labels = ",".join(f"y{label}" for label in range(LARGE["labels"]))
        options = "--labels", labels, "--methods", "br_logistic", "--configfile", overlay
        usage = measure(
            python_module(
                "mlregret.cli", "compare", f"{folder}/dense.csv", *options, "--out", f"{folder}/out"
            )
        )
    large = pd.DataFrame([LARGE | usage._asdict()]).drop(columns="output").round(1)
    large.to_csv(RESULTS / "large.csv", index=False)
    print(f"mlregret compare, BR over logistic regression:\n{large.to_string(index=False)}")


def main() -> None:
    at_base = measure_size(BASE)
    growth = pd.DataFrame(
        {"dimension": dimension, "factor": factor, **row}
        for dimension, base in BASE.items()
        for factor in FACTORS
        for row in (at_base if factor == 1 else measure_size(BASE | {dimension: base * factor}))
    )
    plot(growth, RESULTS / "growth.png")
    growth.round(3).to_csv(RESULTS / "growth.csv", index=False)
    exponents = growth.groupby(["stage", "dimension"], sort=False)[["factor", "cpu_s"]].apply(
        lambda line: np.polyfit(np.log(line.factor), np.log(line.cpu_s), 1)[0]
    )
    print(f"Exponents of CPU time, on {machine()}:\n{exponents.unstack().round(2)}")
    measure_large()


if __name__ == "__main__":
    main()
