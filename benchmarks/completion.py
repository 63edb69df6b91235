"""What half of a row's labels tell of the other half: `python -m benchmarks.completion`."""

import numpy as np

from mlregret import JointModel, losses
from mlregret.experiment.datasets import fetch_and_read

DRAWS = 20


def measure(name: str) -> tuple[float, float]:
    """Return the Hamming loss on a random half of each row's labels, alone and given the rest."""
    data, training_rows = fetch_and_read(f"{name}_split")
    train, test = map(data.take, np.split(np.arange(len(data.Y)), [training_rows or 0]))
    distribution = JointModel(train.categories).fit(train.X, train.Y).predict_distribution(test.X)
    labels = test.Y.shape[1]
    rng = np.random.default_rng(0)
    values = []
    for _ in range(DRAWS):
        is_given = rng.random(test.Y.shape).argsort(axis=1) < labels // 2
        completed = distribution.given(np.where(is_given, test.Y, np.nan))
        truth = np.where(is_given, np.nan, test.Y)
        values.append(
            [losses.hamming(truth, p.marginal_modes()) for p in (distribution, completed)]
        )
    alone, given = np.mean(values, axis=0)
    return alone, given


if __name__ == "__main__":
    for name in ("yeast", "scene"):
        alone, given = measure(name)
        print(f"{name}: Hamming loss {alone:.4f} alone, {given:.4f} given the other half")
