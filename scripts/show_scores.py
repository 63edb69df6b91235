from mlregret.experiment.scores import read_scores
from mlregret.presentation.terminal import show_scores
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    show_scores(read_scores(job.input.scores[0]), job.settings["titles"])
