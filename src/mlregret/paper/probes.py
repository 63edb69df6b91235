"""Fits on the synthetic problems that predict at fixed points instead of on a test sample."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.core.seeds import derive_seed
from mlregret.data.dataset import Dataset
from mlregret.data.sources.synthetic import PROBLEMS, Problem
from mlregret.experiment.splits import Split

GRID_SIDE = 160
_CURVE_LATTICE = 20  # 6765 points


def curve_points(problem: Problem) -> FloatMatrix:
    """Return the points, by features, over which the regret curves are integrated."""
    return problem.lattice(_CURVE_LATTICE)


def first_training_sample(problem: Problem, design: dict[str, Any]) -> Dataset:
    """Return the sample on which the main run fits its first fold."""
    return problem.sample(design["instances"], design["seed"], 1, "train")


def probe_splits(probe: str, problem: str, design: dict[str, Any]) -> Iterator[Split]:
    """Yield one split with a grid to predict ("regions"), or a repeat per size ("curves")."""
    known = PROBLEMS[problem]
    seed = design["seed"]
    if probe == "regions":
        axis = ((np.arange(GRID_SIDE) + 0.5) / GRID_SIDE * 2 - 1) * known.half_width
        points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        samples = {(1, 1): first_training_sample(known, design)}
    else:
        points = curve_points(known)
        samples = {
            (repeat, fold): known.sample(size, seed, "curves", size, fold)
            for repeat, size in enumerate(design["sizes"], start=1)
            for fold in range(1, design["samples"] + 1)
        }
    modes = known.label_sets[known.probabilities(points).argmax(axis=1)]
    test = known.dataset(points, modes)
    for (repeat, fold), train in samples.items():
        yield Split(
            repeat=repeat,
            fold=fold,
            seed=derive_seed(seed, fold),
            train=train,
            test=test,
            test_rows=np.arange(len(points)),
        )
