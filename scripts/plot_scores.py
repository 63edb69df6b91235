import pandas as pd

from mlregret.analysis.summary import summarise
from mlregret.experiment.scores import read_scores
from mlregret.presentation.plotting import save
from mlregret.presentation.result_figures import agreement_figure, tradeoff_figure
from mlregret.storage.spreadsheets import read_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    summary = pd.DataFrame(summarise(map(read_scores, job.input.scores)))
    save(tradeoff_figure(summary, dict(job.settings["titles"])), job.output.tradeoff)
    if job.input.comparison:
        save(agreement_figure(read_records(job.input.comparison)), job.output.agreement)
