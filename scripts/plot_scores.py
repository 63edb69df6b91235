from mlregret.experiment.scores import read_with_diagnostics
from mlregret.presentation.plotting import save
from mlregret.presentation.result_figures import reliability_figure, tradeoff_figure
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    draw = {"tradeoff": tradeoff_figure, "reliability": reliability_figure}[job.settings["plot"]]
    results = read_with_diagnostics(job.input.scores, job.input.diagnostics)
    save(draw(results, dict(job.settings["titles"])), *job.output)
