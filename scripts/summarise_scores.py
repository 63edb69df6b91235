from mlregret.analysis.summary import Cell, summarise
from mlregret.experiment.scores import read_scores
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    write_records(job.output[0], summarise(map(read_scores, job.input.scores)), Cell)
