"""Set our cells and ranks beside the printed ones, and judge the paper's claims."""

from mlregret.experiment.scores import read_scores
from mlregret.paper import comparison
from mlregret.paper.claims import ClaimResult, judge_claims
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    results = comparison.judged_only(map(read_scores, job.input.scores), job.settings["judged"])
    write_records(job.output.comparison, comparison.compare_cells(results), comparison.Comparison)
    write_records(job.output.agreement, comparison.agreement(results), comparison.Agreement)
    write_records(job.output.ranks, comparison.compare_ranks(results), comparison.RankComparison)
    write_records(job.output.claims, judge_claims(results), ClaimResult)
