from mlregret.experiment.scores import read_scores
from mlregret.orchestration.job import snakemake_job
from mlregret.presentation.terminal import show_scores

with snakemake_job() as job:
    show_scores(read_scores(job.input.scores[0]), job.settings["titles"])
