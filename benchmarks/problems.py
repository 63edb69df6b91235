"""Generated data of any size, for measuring growth. No score on it is reported."""

from pathlib import Path

import numpy as np
import pandas as pd

from mlregret import Dataset
from mlregret.core.label_matrix import distinct_label_sets


def clouds(rows: int, features: int, labels: int, label_sets: int) -> Dataset:
    """Each label set is a Gaussian cloud. The clouds overlap about equally at any size."""
    random = np.random.default_rng(0)
    candidates = distinct_label_sets(random.integers(2, size=(20 * label_sets, labels)))[0]
    classes = random.integers(label_sets, size=rows)
    Y = random.permutation(candidates)[:label_sets][classes]
    centres = random.normal(scale=3 / features**0.5, size=(label_sets, features))
    return _dataset(centres[classes] + random.normal(size=(rows, features)), Y)


def topics(rows: int, features: int, labels: int) -> Dataset:
    """Up to three labels a row on average, from ten noisy factors. More rows bring more sets."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features))
    factors = X @ random.normal(size=(features, 10)) / features**0.5
    factors += random.normal(scale=0.5, size=factors.shape)
    scores = factors @ random.normal(size=(10, labels)) + random.normal(size=(rows, labels))
    return _dataset(X, scores > np.quantile(scores, 1 - min(3 / labels, 0.4), axis=0))


def write_csv(data: Dataset, path: Path) -> None:
    frame = pd.DataFrame(data.X, columns=data.feature_names)
    frame.join(pd.DataFrame(data.Y, columns=data.label_names)).to_csv(path, index=False)


def _dataset(X: np.ndarray, Y: np.ndarray) -> Dataset:
    labels = [f"y{label}" for label in range(Y.shape[1])]
    return Dataset(X.round(5), Y.astype(int), labels, [f"x{i}" for i in range(X.shape[1])], {})
