"""Write the long tables of all the scores, with one record in each row."""

from mlregret.experiment.scores import read_with_diagnostics
from mlregret.presentation.records import write_all_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    results = read_with_diagnostics(job.input.scores, job.input.diagnostics)
    write_all_records(job.output.named, results)
