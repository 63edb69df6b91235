from mlregret.analysis.claims import ClaimResult, judge_claims
from mlregret.experiment.scores import read_scores
from mlregret.orchestration.job import snakemake_job
from mlregret.records import write_records

with snakemake_job() as job:
    write_records(job.output.claims, judge_claims(map(read_scores, job.input.scores)), ClaimResult)
