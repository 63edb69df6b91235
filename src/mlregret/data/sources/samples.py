"""The CSV file of a synthetic problem's training and test samples."""

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.data.dataset import Dataset
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.storage.archives import damaged
from mlregret.storage.atomic import StrPath, atomic


def write_samples(path: StrPath, problem: str, seed: int, pairs: int, instances: int) -> None:
    """Draw a training and a test sample for each of `pairs` folds, and write them all."""
    blocks = []
    for fold in range(1, pairs + 1):
        for is_test, part in enumerate(("train", "test")):
            data = PROBLEMS[problem].sample(instances, seed, fold, part)
            keys = np.tile([fold, is_test], (instances, 1))
            blocks.append(np.hstack([keys, data.X, data.Y]))
    header = ",".join(["fold", "is_test", *data.feature_names, *data.label_names])
    formats = ["%d"] * 2 + ["%.8f"] * data.X.shape[1] + ["%d"] * data.Y.shape[1]
    with atomic(path) as stream:
        np.savetxt(
            stream, np.vstack(blocks), fmt=formats, delimiter=",", header=header, comments=""
        )


def read_samples(
    path: StrPath, problem: str, pairs: int, instances: int
) -> list[tuple[Dataset, Dataset]]:
    """Return the training and the test sample of each fold."""
    known = PROBLEMS[problem]
    try:
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        folds = table.reshape(pairs, 2, instances, 2 + known.features + known.labels)
    except ValueError as error:
        raise damaged(path) from error

    def dataset(rows: FloatMatrix) -> Dataset:
        X = rows[:, 2 : -known.labels]  # after fold and is_test
        Y = rows[:, -known.labels :]
        return known.dataset(X, Y)

    return [(dataset(train), dataset(test)) for train, test in folds]
