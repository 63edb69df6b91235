"""Whether `--auto 0.9` holds on new customers: `python -m benchmarks.groups`.

Each fit has 100 generated customers of 10 rows. A customer's rows resemble each other, and share a
hidden effect on the labels. The level reached is measured on 5,000 new customers.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mlregret import Dataset, Tagger

FITS = 40
LEVEL = 0.9
FEATURES = 6
LABELS = 3
#: How each customer's hidden effects on the log odds are drawn.
EFFECTS = {
    "everyone differs a little": lambda random, shape: random.normal(0, 2, shape),
    "everyone differs much": lambda random, shape: random.normal(0, 3.5, shape),
    "one in ten differs wholly": lambda random, shape: (
        random.normal(0, 20, shape) * (random.random((shape[0], 1)) < 0.1)
    ),
}


def customers(kind: str, seed: int, count: int, size: int) -> Dataset:
    """Generate `count` customers of `size` rows. The seed alone decides how features matter."""
    weights = np.random.default_rng(seed).normal(size=(FEATURES, LABELS))
    weights *= 6 / np.linalg.norm(weights, axis=0)
    random = np.random.default_rng([seed, count])
    groups = np.arange(count).repeat(size)
    X = random.normal(size=(count, FEATURES))[groups] + 0.6 * random.normal(
        size=(len(groups), FEATURES)
    )
    odds = X @ weights + EFFECTS[kind](random, (count, LABELS))[groups]
    Y = (odds + random.logistic(size=odds.shape) > 0).astype(int)
    return Dataset(X, Y, list("abc"), [f"x{n}" for n in range(FEATURES)], groups=groups)


def outcomes(kind: str, seed: int) -> Iterator[dict[str, object]]:
    """Yield what one fit reaches without its groups, with them, and taking them as wholly alike."""
    train = customers(kind, seed, count=100, size=10)
    test = customers(kind, seed, count=5000, size=1)
    grouped = Tagger.fit(train)
    assert grouped._reference
    worst_case = grouped._reference._replace(source="format 3")
    taggers = {
        "no group": Tagger.fit(replace(train, groups=None)),
        "group": grouped,
        "wholly alike": Tagger(grouped._pipeline, grouped._facts, worst_case, grouped._familiar),
    }
    for way, tagger in taggers.items():
        table = tagger.predict(test.X, auto=LEVEL)
        is_auto = table.decision == "auto"
        reached = (table[test.label_names] == test.Y).all(axis=1)[is_auto].mean()
        yield {"way": way, "short": reached < LEVEL, "reached": reached, "auto": is_auto.mean()}


def main() -> None:
    """Print the share of short fits, the mean level reached, and the share of rows automated."""
    warnings.simplefilter("ignore")
    for kind in EFFECTS:
        table = pd.DataFrame(row for seed in range(FITS) for row in outcomes(kind, seed))
        print(kind, table.groupby("way").mean().round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
