from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.data.synthetic import PROBLEMS
    from mlregret.experiment.fitting import fit_splits
    from mlregret.experiment.predictions import write_predictions
    from mlregret.paper.probes import probe_splits

    curves = zip(["curves"] * len(PROBLEMS), PROBLEMS, job.output.curves, strict=True)
    for probe, problem, path in [("regions", "xor", job.output.regions), *curves]:
        splits = probe_splits(probe, problem, job.settings["design"])
        write_predictions(path, job.settings, fit_splits(job.settings["model"], splits))
