"""Compute and plot each method's exact regret, against the size of the training set."""

import pandas as pd

from mlregret.paper.theory.figures import regret_figure
from mlregret.paper.theory.regret import regret_curves
from mlregret.presentation.plotting import save
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    regrets = pd.DataFrame(
        row
        for problem, methods in job.settings["methods"].items()
        for row in regret_curves(problem, methods, job.settings["sizes"])
    )
    write_records(job.output.regret, regrets)
    save(regret_figure(regrets, dict(job.settings["titles"])), job.output.regret_plot)
