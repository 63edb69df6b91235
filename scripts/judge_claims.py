from mlregret.experiment.scores import read_scores
from mlregret.paper.claims import ClaimResult, judge_claims
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    write_records(job.output.claims, judge_claims(map(read_scores, job.input.scores)), ClaimResult)
