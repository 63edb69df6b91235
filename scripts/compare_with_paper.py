from mlregret.experiment.scores import read_scores
from mlregret.paper.comparison import (
    Comparison,
    RankComparison,
    compare_cells,
    compare_ranks,
)
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    results = list(map(read_scores, job.input.scores))
    write_records(job.output.comparison, compare_cells(results), Comparison)
    write_records(job.output.ranks, compare_ranks(results), RankComparison)
