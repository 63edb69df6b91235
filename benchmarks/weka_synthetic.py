"""WEKA's losses on our own synthetic samples, which tells a tool's effect from the samples'."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.contestants import CONFIG, TOOLS, scored
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.splits import read_splits
from mlregret.workflow.plan import Plan


def weka_scores(problem: str) -> Iterator[tuple[str, str, str, float]]:
    """Needs the samples that `snakemake synthetic` writes."""
    plan = Plan(CONFIG)
    span = problem, 1, plan.folds(problem)
    for split in read_splits(plan.data_files(*span), plan.design(*span)):
        for score in scored(TOOLS["weka"](split)[0], split.test.Y):
            yield problem, *score


if __name__ == "__main__":
    rows = [row for problem in PROBLEMS for row in weka_scores(problem)]
    scores = pd.DataFrame(rows, columns=["dataset", "method", "loss", "value"])
    print(scores.pivot_table("value", ["dataset", "method"], "loss").round(4))
