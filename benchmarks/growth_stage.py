"""One stage on one generated problem, in a process of its own. Prints its CPU time."""

import json
import sys
import time
from pathlib import Path

import arff
import numpy as np
import pandas as pd

from benchmarks.contestants import METHODS, warm_up
from mlregret import load_dataset
from mlregret.analysis.summary import summarise
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.experiment.evaluation import score_dataset
from mlregret.experiment.fitting import fit_splits
from mlregret.experiment.predictions import write_predictions
from mlregret.experiment.prepared import read_prepared, write_prepared
from mlregret.experiment.splits import dataset_splits

FITS = {"BR SVM": "br_svm", "BR MLRules": "br_mlrules", "LP pSVM": "lp_plus"}


def generate(folder: Path, rows: int, features: int, labels: int, label_sets: int) -> None:
    """Each label set is a Gaussian cloud. The clouds overlap about equally at any size."""
    random = np.random.default_rng(0)
    candidates = distinct_label_sets(random.integers(2, size=(20 * label_sets, labels)))[0]
    classes = random.integers(label_sets, size=rows)
    Y = random.permutation(candidates)[:label_sets][classes]
    centres = random.normal(scale=3 / features**0.5, size=(label_sets, features))
    X = (centres[classes] + random.normal(size=(rows, features))).round(5)
    frame = pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(Y).add_prefix("y"))
    frame.to_csv(folder / "dense.csv", index=False)
    sparse = np.hstack([np.where(X > 1, X, 0), Y])
    content = {
        "relation": f"sparse: -C -{labels}",
        "attributes": [(name, "NUMERIC") for name in frame],
        "data": [{int(i): row[i] for i in row.nonzero()[0]} for row in sparse],
    }
    (folder / "sparse.arff").write_text(arff.dumps(content))
    write_prepared(
        folder / "data.npz", load_dataset(folder / "dense.csv", _labels(labels)), None, {}
    )


def _labels(count: int) -> list[str]:
    return [f"y{label}" for label in range(count)]


def run(stage: str, folder: Path, labels: int) -> None:
    if stage == "read CSV":
        load_dataset(folder / "dense.csv", _labels(labels))
    elif stage == "read sparse ARFF":
        load_dataset(folder / "sparse.arff")
    elif stage in FITS:
        split = next(dataset_splits(read_prepared(folder / "data.npz")[0], 3, 1))
        write_predictions(folder / stage, {}, fit_splits(METHODS[FITS[stage]]["model"], [split]))
    else:
        methods = {m: METHODS[m] | {"files": {"model": [folder / fit]}} for fit, m in FITS.items()}
        summarise([score_dataset("generated", methods, ["hamming", "subset"], None)])


if __name__ == "__main__":
    stage, folder, size = sys.argv[1], Path(sys.argv[2]), json.loads(sys.argv[3])
    if stage == "generate":
        generate(folder, **size)
    else:
        warm_up("mlregret_svm")
        warm_up("mlregret_rules")
        start = time.process_time()
        run(stage, folder, size["labels"])
        print(time.process_time() - start)
