"""Draw the paper's Figure 1: the XOR data, and each method's decision regions."""

from mlregret.paper.xor_figure import xor_figure
from mlregret.presentation.plotting import save
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    settings = job.settings
    figure = xor_figure(settings["methods"], dict(settings["titles"]), settings["design"])
    save(figure, *job.output)
