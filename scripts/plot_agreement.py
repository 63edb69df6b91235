"""Plot our cells against the printed ones."""

from mlregret.paper.agreement_figure import agreement_figure
from mlregret.presentation.plotting import save
from mlregret.storage.spreadsheets import read_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    save(agreement_figure(read_records(job.input[0])), *job.output)
