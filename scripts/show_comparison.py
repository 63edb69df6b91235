"""Print our cells beside the paper's, with their verdicts."""

from mlregret.paper.diff import show_comparison
from mlregret.storage.spreadsheets import read_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    cells = list(read_records(job.input.comparison).itertuples(index=False))
    show_comparison(cells, job.settings["departures"])
