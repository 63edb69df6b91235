from mlregret.paper.xor_figure import xor_figure
from mlregret.presentation.plotting import save
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    settings = job.settings
    save(xor_figure(settings["methods"], dict(settings["titles"]), settings["design"]), *job.output)
