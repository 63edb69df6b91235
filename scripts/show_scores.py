"""Print one data set's scores."""

from mlregret.experiment.diagnostics import read_diagnostics
from mlregret.experiment.scores import read_scores
from mlregret.presentation.terminal import show_scores
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    diagnostics = read_diagnostics(job.input.diagnostics)
    show_scores(read_scores(job.input.table), job.settings["titles"], diagnostics)
