from mlregret.orchestration.job import snakemake_job

with snakemake_job() as job:
    from mlregret.files import write_text
    from mlregret.presentation.report import render_report

    write_text(job.output[0], render_report(dict(job.input.items()), job.settings))
