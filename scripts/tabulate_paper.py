from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.paper.layouts import printed_table
    from mlregret.presentation.rendering import write_table

    for table, paths in job.output.items():
        write_table(paths, printed_table(table, job.settings["titles"]))
