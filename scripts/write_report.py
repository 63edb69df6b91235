from mlregret.files import write_text
from mlregret.orchestration.job import snakemake_job
from mlregret.presentation.report import render_report

with snakemake_job() as job:
    write_text(job.output[0], render_report(dict(job.input.items()), job.settings))
