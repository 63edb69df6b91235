"""Fit and score `joint` or LightGBM on a table: `python -m benchmarks.tables TOOL FILE`.

For a tool whose name ends in `_millions`, FILE is the number of rows of a generated ledger.
"""

import pickle
import sys
from pathlib import Path

import lightgbm
import numpy as np

from benchmarks.measuring import report, timed
from benchmarks.problems import ledger
from mlregret import Dataset, JointModel, losses
from mlregret.core.arrays import FloatMatrix, LabelMatrix


def by_joint(train: Dataset, test: Dataset) -> tuple[FloatMatrix, LabelMatrix]:
    distribution = JointModel(train.categories).fit(train.X, train.Y).predict_distribution(test.X)
    return distribution.marginals(), distribution.joint_mode()


def by_lightgbm(train: Dataset, test: Dataset) -> tuple[FloatMatrix, LabelMatrix]:
    """Fit each label at rate 0.05 on 60% of the columns, and stop early on a fifth of the rows."""
    settings = {"objective": "binary", "learning_rate": 0.05, "feature_fraction": 0.6}
    settings |= {"early_stopping_round": 50, "num_threads": 1, "verbose": -1}
    X = train.X
    cut = len(train.Y) // 5
    columns = []
    for y in train.Y.T:
        kept = lightgbm.Dataset(X[cut:], y[cut:], categorical_feature=list(train.categories))
        fit = lightgbm.train(settings, kept, 2000, [kept.create_valid(X[:cut], y[:cut])])
        columns.append(fit.predict(test.X, num_threads=1))
    return np.column_stack(columns), np.column_stack(columns) > 0.5


if __name__ == "__main__":
    tool = by_joint if sys.argv[1].startswith("joint") else by_lightgbm
    if sys.argv[1].endswith("_millions"):
        train = ledger(int(sys.argv[2]), seed=1)
        test = ledger(50_000, seed=2)
    else:
        train, test = pickle.loads(Path(sys.argv[2]).read_bytes())
    tool(ledger(200), ledger(10))  # loads the compiled loops
    with timed() as result:
        marginals, modes = tool(train, test)
    scores = {
        "hamming": losses.hamming(test.Y, marginals > 0.5),
        "subset": losses.subset(test.Y, modes),
        "log_loss": losses.log_loss(test.Y, marginals),
    }
    report(result | {"losses": {sys.argv[1]: scores}})
