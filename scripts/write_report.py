from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.presentation.report import render_report
    from mlregret.storage.atomic import write_text

    write_text(job.output[0], render_report(dict(job.input.items()), job.settings))
