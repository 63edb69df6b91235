"""Write a table of losses in the paper's layout: Table 1, 3 or 4, or Figure 1's."""

from mlregret.analysis.summary import summarise
from mlregret.experiment.scores import read_scores
from mlregret.paper.layouts import loss_table
from mlregret.presentation.rendering import write_table
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    cells = summarise(map(read_scores, job.input.scores))
    write_table(job.output, loss_table(job.settings["table"], cells, dict(job.settings["titles"])))
