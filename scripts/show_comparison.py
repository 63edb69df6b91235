from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.presentation.terminal import show_comparison
    from mlregret.storage.spreadsheets import read_records

    show_comparison(list(read_records(job.input.comparison).itertuples(index=False)))
