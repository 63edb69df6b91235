from mlregret.orchestration.job import snakemake_job

with snakemake_job() as job:
    from mlregret.analysis.claims import ClaimResult, judge_claims
    from mlregret.experiment.scores import read_scores
    from mlregret.records import write_records

    write_records(job.output.claims, judge_claims(map(read_scores, job.input.scores)), ClaimResult)
