from mlregret.presentation.terminal import show_comparison
from mlregret.storage.spreadsheets import read_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    show_comparison(list(read_records(job.input.comparison).itertuples(index=False)))
