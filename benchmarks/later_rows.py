"""Whether promises hold on later rows: `python -m benchmarks.later_rows`.

From three starting points in each stream, it fits on 2,000 rows and tags up to 6,000 later ones in
batches of 500. A batch is short if it misses the level. One with nothing certified is not.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import streams
from benchmarks.automation import successes_of
from mlregret import Tagger

STREAMS = {
    "netflix": (streams.netflix, (0, 1200, 2400)),
    "cooking": (streams.cooking, (0, 4450, 8900)),
    "netflix countries": (streams.netflix_countries, (0, 1200, 2400)),
}
PROMISES = {"auto": 0.8, "precision": 0.9, "recall": 0.9}
TRAINING_ROWS = 2000
LATER_ROWS = 6000
BATCH_ROWS = 500
FEWEST_ROWS_A_LABEL = 10


def outcome(tagger: Tagger, batch: pd.DataFrame, promise: str) -> dict[str, Any]:
    """Tag a batch under a promise, and see whether the promise was kept."""
    asked: dict[str, Any] = {promise: PROMISES[promise]}
    table = tagger.predict(batch, **asked)
    given = table[tagger.label_names].to_numpy() == 1
    true = np.array([np.isin(tagger.label_names, tags) for tags in batch.tags])
    is_auto = (table.decision == "auto").to_numpy()
    successes = successes_of(promise, given, true, is_auto)
    return {
        "promise": promise,
        "short": is_auto.any() and successes.mean() < PROMISES[promise],
        "yield": is_auto.mean() if promise == "auto" else given.sum(axis=1).mean(),
    }


def outcomes(rows: pd.DataFrame, start: int) -> Iterator[dict[str, Any]]:
    """Yield each later batch's outcomes: without times, with them, and refreshed on the last."""
    end = start + TRAINING_ROWS
    reading: dict[str, Any] = {"text": "text", "tags": "tags", "min_count": FEWEST_ROWS_A_LABEL}
    shuffled = Tagger.fit(rows[start:end], ignore="time", n_jobs=2, **reading)
    timed = Tagger.fit(rows[start:end], time="time", n_jobs=2, **reading)
    refreshed = timed
    for first in range(end, min(end + LATER_ROWS, len(rows) - BATCH_ROWS + 1), BATCH_ROWS):
        batch = rows[first : first + BATCH_ROWS]
        for name, tagger in {"1 plain": shuffled, "2 time": timed, "3 refresh": refreshed}.items():
            yield from ({"way": name} | outcome(tagger, batch, promise) for promise in PROMISES)
        refreshed = timed.refreshed(batch)


def main() -> None:
    """Print each stream's short batches, and its auto share or tags a row."""
    warnings.simplefilter("ignore")
    for name, (read, starts) in STREAMS.items():
        rows = read()
        table = pd.DataFrame(row for start in starts for row in outcomes(rows, start))
        summary = table.groupby(["promise", "way"]).agg(
            batches=("short", "size"), short=("short", "sum"), gives=("yield", "mean")
        )
        print(name, summary.round(2).unstack().to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
