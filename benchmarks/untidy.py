"""`joint` on untidy data, and where it changes course: `python -m benchmarks.untidy`."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.problems import ledger
from mlregret import Dataset, JointModel, load_dataset, losses, make_method
from mlregret.core.arrays import Features, LabelMatrix
from mlregret.core.locations import PROJECT
from mlregret.experiment.datasets import fetch_and_read, fetch_files

RANDOM = np.random.default_rng(100)


def scored(X: Features, Y: LabelMatrix, test: Dataset) -> str:
    start = time.process_time()
    model = JointModel(test.categories).fit(X, Y)
    seconds = time.process_time() - start
    p = model.predict_proba(test.X)
    hamming = losses.hamming(test.Y, p > 0.5)
    log_loss = losses.log_loss(test.Y, p)
    return f"Hamming loss {hamming:.4f}, log loss {log_loss:.4f}, {seconds:.1f} s"


def logistic(rows: int, signal: float, features: int = 5) -> Dataset:
    X = RANDOM.normal(size=(rows, features))
    weights = RANDOM.normal(size=(features, 3))
    Y = signal * X @ weights / features**0.5 + RANDOM.logistic(size=(rows, 3)) > 0
    return Dataset(X, Y.astype(int), [], [])


def cut(data: Dataset, rows: int) -> tuple[Dataset, Dataset]:
    return data.take(np.arange(rows)), data.take(np.arange(rows, len(data.Y)))


def cases() -> Iterator[tuple[str, str]]:
    labels = ["scab", "mildew", "canker"]
    train, test = cut(load_dataset(PROJECT / "examples/orchard/orchard.csv", labels), 200)
    for times, noise in (1, 0), (2, 0), (3, 0.01):
        X = train.X.repeat(times, axis=0)
        X[:, :2] += noise * X[:, :2].std(axis=0) * RANDOM.normal(size=(len(X), 2))
        yield f"orchard × {times}, noise {noise}", scored(X, train.Y.repeat(times, axis=0), test)
    train, test = cut(logistic(3300, 100), 300)
    for value in (train.X[0, 0], 1e9, 1e300):
        train.X[0, 0] = value
        yield f"one cell of {value:.0e}", scored(train.X, train.Y, test)
    train = logistic(20_000, 2)
    for count in (50, 5000):
        X = np.column_stack([train.X, RANDOM.integers(count, size=20_000)])
        test = Dataset(X[:1000], train.Y[:1000], [], [], {5: tuple(map(str, range(count)))})
        yield f"{count} categories", scored(X[1000:], train.Y[1000:], test)
    for name, data, rows in (
        ("ledger", ledger(3000), 59),
        ("ledger", ledger(9000), 6000),
        *(
            (n, fetch_and_read(f"{n}_split")[0], 6000)
            for n in ("imclef07a", "tmc2007", "goemotions")
        ),
        ("imclef07d", fetch_files({"standard_split": "imclef07d"}).read()[0], 6000),
    ):
        data = data.take(RANDOM.permutation(min(len(data.Y), 10_000)))  # training rows only
        for train, test in ((cut(data, n)[0], cut(data, rows + 1)[1]) for n in (rows, rows + 1)):
            yield f"{name}, {len(train.Y)} rows", scored(train.X, train.Y, test)
    for rows in (20, 50, 150):
        gaps = []
        for train, test in (cut(logistic(rows + 1000, 0.7), rows) for _ in range(20)):
            fits = (make_method(name).fit(train.X, train.Y) for name in ("joint", "br_logistic"))
            ours, theirs = (losses.hamming(test.Y, fit.predict(test.X)) for fit in fits)
            gaps.append(ours - theirs)
        yield f"{rows} logistic rows", f"Hamming loss less br_logistic's {np.mean(gaps):+.4f}"


if __name__ == "__main__":
    for case, result in cases():
        print(f"{case}: {result}", flush=True)
