"""Plot Hamming against subset 0/1 loss, or the reliability of the probabilities."""

from mlregret.experiment.scores import read_with_diagnostics
from mlregret.presentation.plotting import save
from mlregret.presentation.result_figures import reliability_figure, tradeoff_figure
from mlregret.workflow.job import Job

_FIGURES = {"tradeoff": tradeoff_figure, "reliability": reliability_figure}


def main(job: Job) -> None:
    draw = _FIGURES[job.settings["plot"]]
    results = read_with_diagnostics(job.input.scores, job.input.diagnostics)
    save(draw(results, dict(job.settings["titles"])), *job.output)
