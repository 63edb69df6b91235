"""Generated data of any size."""

from dataclasses import replace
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


def ledger(rows: int, seed: int = 0) -> Dataset:
    """Make six labels that follow rules on skewed amounts and categories, among 40 idle columns."""
    random = np.random.default_rng(seed)
    amount, balance, age, items = random.lognormal([4, 6, 3, 1], [1.2, 1.5, 0.5, 0.8], (rows, 4)).T
    region = random.integers(8, size=rows)
    channel = random.integers(4, size=rows)
    vendor = (200 * random.random(rows) ** 2).astype(int)
    rules = np.column_stack(
        [
            (amount > 120) & (channel != 2),
            (amount > balance / 4) | (age < 10),
            (vendor % 7 < 2) & (items > 2),
            np.isin(region, [1, 4, 6]) ^ (balance > 800),
            (age > 15) & (age < 28) & (amount < 90),
            (vendor % 5 == 0) | ((items > 6) & (region < 4)),
        ]
    )
    noise = 0.8 * random.normal(size=(rows, 1)) + random.logistic(size=rules.shape)
    useless = random.lognormal(size=(rows, 20)), random.normal(size=(rows, 20))
    X = np.column_stack([amount, balance, age, items, region, channel, vendor, *useless])
    names = {4: range(8), 5: range(4), 6: range(200)}
    categories = {column: tuple(map(str, values)) for column, values in names.items()}
    return replace(_dataset(X, 4 * rules - 2.2 + noise > 0), categories=categories)


def write_csv(data: Dataset, path: Path) -> None:
    frame = pd.DataFrame(data.X, columns=data.feature_names)
    frame.join(pd.DataFrame(data.Y, columns=data.label_names)).to_csv(path, index=False)


def _dataset(X: np.ndarray, Y: np.ndarray) -> Dataset:
    labels = [f"y{label}" for label in range(Y.shape[1])]
    return Dataset(X.round(5), Y.astype(int), labels, [f"x{i}" for i in range(X.shape[1])], {})
