"""Check the paper's propositions by numbers, and plot how tight their bounds are."""

import pandas as pd

from mlregret.paper.theory import figures as theory_figures
from mlregret.paper.theory import propositions, tightness
from mlregret.presentation.plotting import save
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    seed = job.settings["seed"]
    count = job.settings["distributions"]
    max_labels = job.settings["max_labels"]
    extremal = pd.DataFrame(tightness.extremal_regrets(max_labels))
    suprema = pd.DataFrame(tightness.suprema(max_labels))
    write_records(job.output.propositions, propositions.check_all(seed, count, max_labels))
    write_records(job.output.extremal, extremal)
    write_records(job.output.suprema, suprema)
    save(theory_figures.bounds_figure(seed, count), job.output.proposition2_plot)
    save(theory_figures.extremal_figure(extremal), job.output.extremal_plot)
    save(theory_figures.suprema_figure(suprema), job.output.suprema_plot)
