"""One linear tool: `python -m benchmarks.linear TOOL PATH`. The peers' environment runs this too.

All minimise the squared hinge loss with C = 1 and a bias. Only the fit is timed.
"""

import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.measuring import report, timed

#: Takes the features and labels, and gives a function that predicts.
Fit = Callable[[Any, np.ndarray], Callable[[Any], Any]]


def br_linear() -> Fit:
    from mlregret import make_method

    return lambda X, Y: make_method("br_linear", random_state=1).fit(X, Y).predict


def libmultilabel() -> Fit:
    import psutil
    from libmultilabel import linear

    psutil.cpu_count = lambda logical=True: 1  # it has no other setting for its threads

    def fit(X: Any, Y: np.ndarray) -> Any:
        model = linear.train_1vsrest(sparse.csr_matrix(Y), X, options="-B 1", verbose=False)
        return lambda X: linear.predict_values(model, X) > 0

    return fit


def napkinxc() -> Fit:
    from napkinxc.models import BR
    from sklearn.preprocessing import MultiLabelBinarizer

    def fit(X: Any, Y: np.ndarray) -> Any:
        model = BR("model", loss="l2", liblinear_c=1, weights_threshold=0, threads=1)
        model.fit(X, sparse.csr_matrix(Y, dtype=np.float32))
        binarizer = MultiLabelBinarizer(classes=range(Y.shape[1]))
        # Its "probability" at a margin of 0 is 1 / e.
        return lambda X: binarizer.fit_transform(model.predict(X, threshold=np.exp(-1)))

    return fit


def thresholding(path: Path) -> None:
    """From GoEmotions' file to a saved model, like `mlregret fit`."""
    import pandas as pd
    from libmultilabel import linear

    table = pd.read_csv(path, sep="\t", header=None, quoting=csv.QUOTE_NONE, dtype=str)
    rows = {"x": table[0].tolist(), "y": table[1].str.split(",").tolist()}
    preprocessor = linear.Preprocessor()
    train = preprocessor.fit_transform({"data_format": "dataframe", "train": rows})["train"]
    model = linear.train_thresholding(train["y"], train["x"], options="-m 1", verbose=False)
    linear.save_pipeline("model", preprocessor, model)


def main(tool: str, path: Path) -> None:
    if tool == "thresholding":
        return thresholding(path)
    fit = {each.__name__: each for each in (br_linear, libmultilabel, napkinxc)}[tool]()
    X, X_test = (sparse.load_npz(path / f"{part}.npz") for part in ("train", "test"))
    Y, truth = (np.load(path / f"{part}.npy") for part in ("train", "test"))
    if tool == "br_linear":
        fit(X[:100], Y[:100])  # loads the compiled loops
    with timed() as result:
        predict = fit(X, Y)
    hamming = float(np.mean(predict(X_test) != truth))
    return report(result | {"losses": {"br_linear": {"hamming": hamming}}})


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
