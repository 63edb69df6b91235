from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.analysis.summary import Cell, summarise
    from mlregret.experiment.scores import read_scores
    from mlregret.storage.spreadsheets import write_records

    write_records(job.output[0], summarise(map(read_scores, job.input.scores)), Cell)
