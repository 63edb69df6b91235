"""Whether choosing the rows to label saves labels: `python -m benchmarks.label_next`.

It prints the table of docs/how-to/label-next.md, and chooses rows as that page does.
"""

import numpy as np
from sklearn.cluster import KMeans

from mlregret import Dataset, Tagger, losses
from mlregret.experiment.datasets import fetch_and_read

BATCH = 100
ROUNDS = 3
DRAWS = 5


def least_confident_spread_out(tagger: Tagger, pool: Dataset) -> np.ndarray:
    """Return the positions in the pool of a batch of rows to label."""
    table = tagger.predict(pool, probabilities=True, top=1)
    unsure = table.nsmallest(5 * BATCH, "probability_1")
    clusters = KMeans(BATCH, random_state=0).fit_predict(unsure[tagger.label_names])
    return unsure.groupby(clusters).head(1).index.to_numpy()


def loss_of(tagger: Tagger, test: Dataset) -> float:
    return losses.subset(test.Y, tagger.predict(test, loss="subset"))


def trial(train: Dataset, test: Dataset, draw: int) -> list[float]:
    """Return the loss with chosen rows, with as many random ones, and with half as many again."""
    order = np.random.default_rng(draw).permutation(len(train.Y))
    labelled = order[:BATCH]
    for _ in range(ROUNDS):
        pool = np.setdiff1d(order, labelled)
        tagger = Tagger.fit(train.take(labelled))
        chosen = least_confident_spread_out(tagger, train.take(pool))
        labelled = np.concatenate([labelled, pool[chosen]])
    count = len(labelled)
    samples = labelled, order[:count], order[: count * 3 // 2]
    return [loss_of(Tagger.fit(train.take(rows)), test) for rows in samples]


if __name__ == "__main__":
    for name in ("scene", "yeast", "enron"):
        data, training_rows = fetch_and_read(f"{name}_split")
        train, test = map(data.take, np.split(np.arange(len(data.Y)), [training_rows or 0]))
        found = np.array([trial(train, test, draw) for draw in range(DRAWS)])
        errors = found.std(axis=0, ddof=1) / DRAWS**0.5
        cells = (f"{m:.3f} ± {e:.3f}" for m, e in zip(found.mean(axis=0), errors, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
