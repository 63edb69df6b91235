from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.experiment.scores import read_scores
    from mlregret.presentation.terminal import show_scores

    show_scores(read_scores(job.input.scores[0]), job.settings["titles"])
