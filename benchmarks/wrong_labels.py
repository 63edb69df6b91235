"""How well `review` finds planted errors: `python -m benchmarks.wrong_labels PEERS_PYTHON`.

PEERS_PYTHON has cleanlab, like the interpreter that `python -m benchmarks.prepare peers DIR` makes.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from mlregret import JointModel
from mlregret.core.distributions.estimate import distribution_of
from mlregret.experiment.datasets import fetch_and_read
from mlregret.tagging.doubts import doubts_of

DATASETS = "scene", "medical", "emotions", "slashdot", "yeast"
SHARE = 0.05
REPEATS = 3
TARGET = 1.3
CLEANLAB = """
import sys
import numpy as np
from cleanlab.multilabel_classification.rank import get_label_quality_scores

given = np.load(sys.argv[1])
labels = [np.flatnonzero(row).tolist() for row in given["Y"]]
np.save(sys.argv[2], get_label_quality_scores(labels, given["marginals"]))
"""


def with_errors(Y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Drop, add or swap one label in a share of the rows."""
    Y = Y.copy()
    for row in random.choice(len(Y), round(SHARE * len(Y)), replace=False):
        flips = [[random.choice(np.flatnonzero(Y[row] == value))] for value in set(Y[row])]
        kinds = [*flips, flips[0] + flips[1]] if len(flips) == 2 else flips
        Y[row, kinds[random.integers(len(kinds))]] ^= 1
    return Y


def cleanlab_doubts(python: str, Y: np.ndarray, marginals: np.ndarray) -> np.ndarray:
    with TemporaryDirectory() as folder:
        given = Path(folder, "given.npz")
        quality = Path(folder, "quality.npy")
        np.savez(given, Y=Y, marginals=marginals)
        subprocess.run([python, "-c", CLEANLAB, given, quality], check=True)
        return -np.load(quality)


def average_precisions(python: str, name: str, seed: int) -> dict[str, float]:
    data = fetch_and_read(name)[0]
    Y = with_errors(data.Y, np.random.default_rng(seed))
    held_out = JointModel(data.categories).fit_held_out(data.X, Y, groups=data.groups)
    rows = held_out.rows
    estimate = held_out.estimate(rows)
    marginals = distribution_of(estimate).marginals().clip(0, 1)
    scores = {
        "review": doubts_of(estimate)[0],
        "cleanlab": cleanlab_doubts(python, Y[rows], marginals),
    }
    is_wrong = (Y != data.Y).any(axis=1)[rows]
    return {tool: average_precision_score(is_wrong, doubts) for tool, doubts in scores.items()}


if __name__ == "__main__":
    means = {
        name: pd.DataFrame(average_precisions(sys.argv[1], name, s) for s in range(REPEATS)).mean()
        for name in DATASETS
    }
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    table["ratio"] = table.review / table.cleanlab
    print(table.round(3).to_string())
    if table.ratio["mean"] < TARGET:
        sys.exit(f"the ratio of the means is below the target of {TARGET}")
