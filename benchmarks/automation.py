"""Whether `--auto`, `--precision` and `--recall` keep their levels.

`python -m benchmarks.automation` fits on a random two thirds of the rows, and tests on the rest.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.hotels import read_hotels
from mlregret import Dataset, Tagger
from mlregret.core.arrays import BoolMatrix, BoolVector
from mlregret.experiment.datasets import fetch_and_read

SPLITS = 50
LEVEL = 0.9


def datasets() -> Iterator[tuple[str, Dataset]]:
    for name in ("scene", "medical"):
        yield name, fetch_and_read(name)[0]
    texts, Y, _ = read_hotels()
    yield "hotels", Dataset(texts.astype("string").to_frame(), Y.to_numpy(), list(Y), ["text"])


def successes_of(
    promise: str, given: BoolMatrix, true: BoolMatrix, is_auto: BoolVector
) -> BoolVector:
    """Tell for each row or tag that the promise is about whether it came out right."""
    return {
        "auto": (given == true).all(axis=1)[is_auto],
        "precision": true[given],
        "recall": given[true],
    }[promise]


def outcomes(data: Dataset, seed: int) -> Iterator[dict[str, object]]:
    """Yield the level that each promise reached on the test rows, and how much it gave."""
    rows = np.random.default_rng(seed).permutation(len(data.Y))
    train, test = map(data.take, np.split(rows, [2 * len(rows) // 3]))
    tagger = Tagger.fit(train, seed=seed)
    for promise in ("auto", "precision", "recall"):
        asked: dict[str, Any] = {promise: LEVEL}
        table = tagger.predict(test, **asked)
        given = table[data.label_names].to_numpy() == 1
        true = test.Y == 1
        is_auto = (table.decision == "auto").to_numpy()
        successes = successes_of(promise, given, true, is_auto)
        reached = successes.mean() if is_auto.any() else np.nan
        yield {
            "promise": promise,
            "certified": is_auto.any(),
            "broken": reached < LEVEL,
            "reached": reached,
            "rows auto": is_auto.mean(),
            "tags a row": given.sum(axis=1).mean() if is_auto.any() else np.nan,
        }


def main() -> None:
    warnings.filterwarnings("ignore", "that at least .* cannot be certified")
    for name, data in datasets():
        table = pd.DataFrame(row for seed in range(SPLITS) for row in outcomes(data, seed))
        print(name, table.groupby("promise").mean().round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
