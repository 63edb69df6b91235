from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.paper.xor_figure import xor_figure
    from mlregret.presentation.plotting import save

    settings = job.settings
    save(xor_figure(settings["methods"], dict(settings["titles"]), settings["design"]), *job.output)
