"""Write a table of data sets by methods for each measure."""

from mlregret.experiment.scores import read_scores
from mlregret.presentation.rendering import write_table
from mlregret.presentation.tables import measure_table
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    results = list(map(read_scores, job.input.scores))
    for loss, paths in job.output.named.items():
        write_table(paths, measure_table(results, loss, dict(job.settings["titles"])))
