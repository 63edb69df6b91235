from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.experiment.evaluation import score_dataset
    from mlregret.experiment.scores import write_scores

    settings = job.settings
    scores = score_dataset(
        settings["dataset"], dict(settings["methods"]), settings["losses"], settings["problem"]
    )
    write_scores(job.output.table, scores)
