"""Handing one fold to WEKA and reading its predictions back."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mlregret.data.dataset import Dataset
from mlregret.experiment.splits import Split

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
_DRIVER = Path(__file__).with_name("WekaBaseline.java")


def is_installed() -> bool:
    return JAR.is_file() and bool(shutil.which("javac"))


def run_weka(split: Split) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """BR's labels, LP's labels, LP's probabilities, and WEKA's CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        features, labels, output = (Path(folder, name) for name in ("x.arff", "y.txt", "out.txt"))
        lines = [*_header(split.train), *_rows(split.train), *_rows(split.test)]
        features.write_text("\n".join(lines) + "\n")
        np.savetxt(labels, np.vstack([split.train.Y, split.test.Y]), "%d", delimiter="")
        java = ["java", "-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1", "-cp", JAR, _DRIVER]
        command = map(str, [*java, features, labels, len(split.train.Y), output])
        printed = subprocess.run(
            list(command), check=True, stdout=subprocess.PIPE, text=True
        ).stdout
        br, votes, probabilities = zip(
            *map(str.split, output.read_text().splitlines()), strict=True
        )
    return (
        np.array([list(row) for row in br], dtype=int),
        np.array([list(row) for row in votes], dtype=int),
        np.loadtxt(probabilities, delimiter=",", ndmin=2),
        float(printed.split()[-1]),
    )


def _header(data: Dataset) -> Iterator[str]:
    yield "@relation fold"
    for column in range(data.X.shape[1]):
        values = ",".join(map(str, range(len(data.categories.get(column, ())))))
        yield f"@attribute x{column} " + (f"{{{values}}}" if values else "numeric")
    yield "@data"


def _rows(data: Dataset) -> Iterator[str]:
    def text(value: float) -> str:
        return "?" if np.isnan(value) else f"{value:.17g}"

    for row in range(len(data.Y)):
        if isinstance(data.X, np.ndarray):
            yield ",".join(map(text, data.X[row]))
        else:
            entries = data.X[[row]]
            pairs = zip(entries.indices, entries.data, strict=True)
            yield "{" + ",".join(f"{column} {text(value)}" for column, value in pairs) + "}"
