"""How often the test for shift flags a file: `python -m benchmarks.shift`.

Each model is fitted on 2,000 rows. Like files are drawn from the other rows of the same period.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks import streams
from mlregret import Tagger
from mlregret.core.sparsity import dense
from mlregret.experiment.datasets import fetch_and_read

FITS = 5
FILES = 20


def table_of(name: str) -> pd.DataFrame:
    """Return a benchmark of numbers in the form of a stream."""
    data = fetch_and_read(name)[0]
    tags = [[data.label_names[label] for label in np.flatnonzero(row)] for row in data.Y]
    return pd.DataFrame(dense(data.X), columns=data.feature_names).assign(tags=tags)


def flags(rows: pd.DataFrame, seed: int) -> Iterator[tuple[str, bool]]:
    """Fit on half of the early rows, and yield whether each of several kinds of file is flagged."""
    random = np.random.default_rng(seed)
    early = rows[:4000].sample(frac=1, random_state=random)
    train = early[: len(early) // 2]
    like = early[len(early) // 2 :].drop(columns="tags")
    is_stream = "time" in rows
    tagger = Tagger.fit(train.drop(columns="time", errors="ignore"), tags="tags", min_count=10)
    yield "like, all the other rows", bool(tagger.check(like).shifted)
    for _ in range(FILES):
        file = like.sample(300, random_state=random)
        files = {"like, 30 rows": file[:30], "like, 300 rows": file}
        if is_stream:
            files["the latest rows"] = rows[-2000:].sample(300, random_state=random)
            files["twice as long"] = file.assign(text=file.text + " " + np.roll(file.text, 1))
            backwards = file.text.str[::-1].where(np.arange(300) < 60, file.text)
            files["a fifth in no known language"] = file.assign(text=backwards)
        yield from ((kind, bool(tagger.check(own).shifted)) for kind, own in files.items())


def main() -> None:
    """Print the share of each kind of file that is flagged."""
    warnings.simplefilter("ignore")
    sources = {"netflix": streams.netflix(), "cooking": streams.cooking()}
    sources |= {name: table_of(name) for name in ("scene", "yeast")}
    shares = {}
    for name, rows in sources.items():
        found = pd.DataFrame(flag for seed in range(FITS) for flag in flags(rows, seed))
        shares[name] = found.groupby(0)[1].mean()
    print(pd.DataFrame(shares).round(2).to_string())


if __name__ == "__main__":
    main()
