"""One stage on one file, without imports: `python -m benchmarks.stages STAGE FILE`.

A stage is `read`, `pandas`, or the name of a method to fit.
"""

import pickle
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.contestants import ours, scored, warm_up
from benchmarks.measuring import report, timed
from mlregret import load_dataset
from mlregret.experiment.splits import Split


def read(stage: str, path: Path) -> dict[str, Any]:
    names = pd.read_csv(path, nrows=1) if path.suffix == ".csv" else []
    labels = [name for name in names if name.startswith("y")] or None
    with timed() as result:
        pd.read_csv(path) if stage == "pandas" else load_dataset(path, labels)
    return result


def fit(method: str, path: Path) -> dict[str, Any]:
    """Fits on all the rows, then predicts a fifth as many for both of the paper's losses."""
    warm_up(partial(ours, [method]))
    with timed() as result:
        data = pickle.loads(path.read_bytes())
        rows = np.arange(len(data.Y) // 5)
        split = Split(1, 1, 1, data, data._take(rows), rows)
        list(scored(ours([method], split)[0], split.test.Y))
    return result


if __name__ == "__main__":
    report((read if sys.argv[1] in ("pandas", "read") else fit)(sys.argv[1], Path(sys.argv[2])))
