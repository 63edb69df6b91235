"""How good `review`'s advice is: `python -m benchmarks.wrong_labels PEERS_PYTHON`.

PEERS_PYTHON has cleanlab, like the interpreter that `python -m benchmarks.prepare peers DIR` makes.
It prints the figures of docs/reference/review.md.
`review`'s constants were chosen on seeds from 100.
"""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.raters import LANGUAGES, one_raters_file
from mlregret import JointModel
from mlregret.core.distributions.estimate import distribution_of
from mlregret.core.measures import subset
from mlregret.data.dataset import Dataset
from mlregret.experiment.datasets import fetch_and_read
from mlregret.tagging.doubts import doubts_of, mean_labels_per_row

DATASETS = "scene", "medical", "emotions", "slashdot", "yeast"
SHARE = 0.05
PLANTED_DRAWS = 3
REAL_DRAWS = 10
REAL_ROWS = 2000
HINDI_TARGET = 0.57
RATIO_TARGET = 1.3
CLEANLAB = """
import sys
import numpy as np
from cleanlab.multilabel_classification.rank import get_label_quality_scores

given = np.load(sys.argv[1])
labels = [np.flatnonzero(row).tolist() for row in given["Y"]]
np.save(sys.argv[2], get_label_quality_scores(labels, given["marginals"]))
"""


def with_errors(Y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Drop, add or swap one label in a share of the rows."""
    Y = Y.copy()
    for row in random.choice(len(Y), round(SHARE * len(Y)), replace=False):
        flips = [[random.choice(np.flatnonzero(Y[row] == value))] for value in set(Y[row])]
        kinds = [*flips, flips[0] + flips[1]] if len(flips) == 2 else flips
        Y[row, kinds[random.integers(len(kinds))]] ^= 1
    return Y


def cleanlab_doubts(python: str, Y: np.ndarray, marginals: np.ndarray) -> np.ndarray:
    with TemporaryDirectory() as folder:
        given = Path(folder, "given.npz")
        quality = Path(folder, "quality.npy")
        np.savez(given, Y=Y, marginals=marginals)
        subprocess.run([python, "-c", CLEANLAB, given, quality], check=True)
        return -np.load(quality)


class Case(NamedTuple):
    """A file to review, its true labels, and other rows with theirs, to test a model on."""

    errors: str  #: "real", "planted" or "none"
    name: str
    file: Dataset
    truth: np.ndarray
    test: Dataset


def cases() -> Iterator[Case]:
    for language in LANGUAGES:
        for seed in range(REAL_DRAWS):
            data, truth = one_raters_file(language, seed)
            reviewed, others = np.split(np.arange(len(truth)), [REAL_ROWS])
            test = replace(data, Y=truth).take(others)
            yield Case("real", language, data.take(reviewed), truth[reviewed], test)
    for name in DATASETS:
        data = fetch_and_read(name)[0]
        for seed in range(PLANTED_DRAWS):
            random = np.random.default_rng(seed)
            others, reviewed = np.split(random.permutation(len(data.Y)), [len(data.Y) // 4])
            clean = data.take(reviewed)
            test = data.take(others)
            spoilt = replace(clean, Y=with_errors(clean.Y, random))
            yield Case("planted", name, spoilt, clean.Y, test)
            yield Case("none", name, clean, clean.Y, test)


def measured(python: str, case: Case) -> dict[str, object]:
    """Review the file once, and return all the figures of that draw."""
    file = case.file
    model = JointModel(file.categories)
    held_out = model.fit_held_out(file.X, file.Y)
    estimate = held_out.estimate(np.arange(len(file.Y)))
    scores, changes = doubts_of(estimate, mean_labels_per_row(file.Y))
    advised = JointModel(file.categories).fit(file.X, file.Y + changes)
    is_wrong = case.truth != file.Y
    figures = {
        "errors": case.errors,
        "data": case.name,
        "rows": len(file.Y),
        "wrong": is_wrong.any(axis=1).sum(),
        "changed": changes.any(axis=1).sum(),
        "added": (changes > 0).sum(),
        "rightly_added": is_wrong[changes > 0].sum(),
        "removed": (changes < 0).sum(),
        "rightly_removed": is_wrong[changes < 0].sum(),
        "before": subset_loss(model, case.test),
        "after": subset_loss(advised, case.test),
    }
    if not is_wrong.any():
        return figures
    marginals = distribution_of(estimate).marginals().clip(0, 1)
    rankings = {"review": scores, "cleanlab": cleanlab_doubts(python, file.Y, marginals)}
    for tool, doubts in rankings.items():
        figures[tool] = average_precision_score(is_wrong.any(axis=1), doubts)
    return figures


def subset_loss(model: JointModel, test: Dataset) -> float:
    return subset(test.Y, model.decode(model.estimate(test.X), subset))


def ranking_table(draws: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the average precision of finding the wrong rows."""
    by_data = draws.assign(share_wrong=draws.wrong / draws.rows).dropna(subset="review")
    grouped = by_data.groupby(["errors", "data"], sort=False)
    table = grouped[["share_wrong", "review", "cleanlab"]].mean()
    table.loc[("planted", "mean"), :] = table.loc["planted"].mean()
    return table.assign(ratio=table.review / table.cleanlab, review_error=grouped.review.sem())


def suggestion_table(draws: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the suggestions in a file, and the shares of them that are right."""
    means = draws.groupby(["errors", "data"], sort=False).mean()
    return means[["rows", "wrong", "changed", "added", "removed"]].assign(
        added_right=means.rightly_added / means.added,
        removed_right=means.rightly_removed / means.removed,
    )


def advice_table(draws: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the subset 0/1 loss of a model before and after every suggestion is taken."""
    files = draws.data.where(draws.errors == "real", "all five")
    grouped = draws.assign(change=draws.after - draws.before).groupby([draws.errors, files])
    return grouped[["before", "after", "change"]].mean().assign(error=grouped.change.sem())


def main(python: str) -> None:
    draws = pd.DataFrame(measured(python, case) for case in cases())
    ranking = ranking_table(draws)
    for table in ranking, suggestion_table(draws), advice_table(draws):
        print(table.round(3).to_string(), end="\n\n")
    if ranking.review["real", "hindi"] < HINDI_TARGET:
        sys.exit(f"the average precision on Hindi is below the target of {HINDI_TARGET}")
    if ranking.ratio["planted", "mean"] < RATIO_TARGET:
        sys.exit(f"the ratio on planted errors is below the target of {RATIO_TARGET}")


if __name__ == "__main__":
    main(sys.argv[1])
