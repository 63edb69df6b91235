"""How often dependence is said to pay where the truth is known: `python -m benchmarks.dependence`.

Each sample is cross-validated and judged as `mlregret compare` does it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.contestants import METHODS
from mlregret import Dataset, losses
from mlregret.analysis.dependence import INDEPENDENT, JOINT, dependence
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.evaluation import score_dataset
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.predictions import method_folds
from mlregret.experiment.splits import dataset_splits

SAMPLES = 100
ROWS = 1000


def independent(seed: int) -> Dataset:
    """A quarter are the paper's. In the rest, one direction of X moves all labels together."""
    if seed % 4 == 0:
        return PROBLEMS["independent"].sample(ROWS, "simulation", seed)
    random = np.random.default_rng(seed)
    labels = 2 + seed % 5
    X = random.normal(size=(ROWS, 5))
    weights = random.normal(size=(5, 1)) + random.normal(scale=0.5, size=(5, labels))
    Y = random.random((ROWS, labels)) < expit(X @ weights * (seed % 4) / 2 - random.random(labels))
    return Dataset(X, Y.astype(int), [f"y{j}" for j in range(labels)], list("abcde"))


def dependent(seed: int) -> Dataset:
    return PROBLEMS["dependent"].sample(ROWS, "simulation", seed)


def verdicts(sample: Callable[[int], Dataset], seed: int) -> dict[str, str]:
    splits = dataset_splits(sample(seed), 3, seed, shuffled=False)
    outputs = list(fit_splits(METHODS[JOINT].model, splits))
    methods = {name: method_folds(METHODS[name], outputs) for name in (JOINT, INDEPENDENT)}
    scores = score_dataset("", methods, [losses.hamming, losses.subset, losses.f1])
    return {found.loss: found.verdict for found in dependence(scores)}


if __name__ == "__main__":
    for sample in (independent, dependent):
        table = pd.DataFrame(verdicts(sample, seed) for seed in range(SAMPLES))
        counts = table.apply(pd.Series.value_counts).fillna(0).astype(int)
        print(sample.__name__, counts, sep="\n", flush=True)
