from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.core.limits import Limits
    from mlregret.experiment.fitting import fit_splits
    from mlregret.experiment.predictions import write_predictions
    from mlregret.experiment.splits import read_splits

    splits = read_splits(job.input, job.settings["design"])
    outputs = fit_splits(job.settings["model"], splits, Limits(**job.context["limits"]))
    write_predictions(job.output[0], job.settings, outputs)
