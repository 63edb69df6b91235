"""One stage on one file, without imports: `python -m benchmarks.stages STAGE FILE`.

A stage is `read`, `pandas`, `optimum`, or the name of a method to fit.
"""

import pickle
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from benchmarks.contestants import ours, scored, warm_up
from benchmarks.measuring import report, timed
from mlregret import LinearSVM, load_dataset
from mlregret.experiment.splits import Split


def read(stage: str, path: Path) -> dict[str, Any]:
    labels = [name for name in pd.read_csv(path, nrows=1) if name.startswith("y")]
    with timed() as result:
        pd.read_csv(path) if stage == "pandas" else load_dataset(path, labels)
    return result


def fit(method: str, path: Path) -> dict[str, Any]:
    """Fits on all the rows, then predicts a fifth as many for both of the paper's losses."""
    warm_up(partial(ours, [method]))
    with timed() as result:
        data = pickle.loads(path.read_bytes())
        rows = np.arange(len(data.Y) // 5)
        split = Split(1, 1, 1, data, data.take(rows), rows)
        list(scored(ours([method], split)[0], split.test.Y))
    return result


def optimum(_: str, path: Path) -> dict[str, Any]:
    """Our SVM's objective over libsvm's, on the first label."""
    data = pickle.loads(path.read_bytes())
    X = minmax_scale(data.X)
    signs = 2 * data.Y[:, 0] - 1

    def objective(svm: Any) -> float:
        weights = svm.fit(X, signs).coef_[0]
        margins = signs * (X @ weights + svm.intercept_[0])
        return weights @ weights / 2 + np.maximum(1 - margins, 0).sum()

    with timed() as result:
        result["objective"] = objective(LinearSVM()) / objective(SVC(kernel="linear"))
    return result


if __name__ == "__main__":
    stage = {"read": read, "pandas": read, "optimum": optimum}.get(sys.argv[1], fit)
    report(stage(sys.argv[1], Path(sys.argv[2])))
