"""Print the scoreboard's tables."""

import pandas as pd

from mlregret.presentation.rendering import TextTable
from mlregret.presentation.scoreboard import CAVEAT
from mlregret.presentation.terminal import show_table
from mlregret.storage.atomic import unguarded
from mlregret.workflow.job import Job

TITLES = {
    "bayes": "Synthetic data",
    "benchmarks": "Cross-validation",
    "splits": "Fixed splits",
    "published": f"{CAVEAT} Their sources are in scoreboard.csv.",
}


def main(job: Job) -> None:
    for name, title in TITLES.items():
        cells = pd.read_csv(job.input.named[name], dtype=str, keep_default_na=False)
        cells = cells.drop(columns="source", errors="ignore").map(unguarded)
        if len(cells):
            headings = list(map(unguarded, cells.columns))
            show_table(title, TextTable(headings, cells.to_numpy().tolist()))
