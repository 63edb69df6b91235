from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.experiment.scores import read_scores
    from mlregret.paper.claims import ClaimResult, judge_claims
    from mlregret.storage.spreadsheets import write_records

    write_records(job.output.claims, judge_claims(map(read_scores, job.input.scores)), ClaimResult)
