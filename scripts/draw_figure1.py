from mlregret.orchestration.job import snakemake_job

with snakemake_job() as job:
    from mlregret.presentation.plotting import save
    from mlregret.presentation.xor_figure import xor_figure

    settings = job.settings
    save(xor_figure(settings["methods"], dict(settings["titles"]), settings["design"]), *job.output)
