from mlregret.orchestration.job import snakemake_job

with snakemake_job() as job:
    from mlregret.experiment.fitting import fit_splits
    from mlregret.experiment.predictions import write_predictions
    from mlregret.experiment.probes import probe_splits

    for problem, path in job.output.items():
        splits = probe_splits(job.settings["probe"], problem, job.settings["design"])
        write_predictions(path, job.settings, fit_splits(job.settings["model"], splits))
