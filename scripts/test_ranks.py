from mlregret.analysis.friedman import Friedman, friedman_test

from mlregret.analysis.summary import average_ranks, summarise
from mlregret.experiment.scores import read_scores
from mlregret.presentation.plotting import save
from mlregret.presentation.result_figures import critical_difference_figure
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    cells = summarise(map(read_scores, job.input.scores))
    tests = [friedman_test(cells, loss) for loss in ("hamming", "subset")]
    write_records(job.output.friedman, tests, Friedman)
    for test in tests:
        averages = average_ranks(cells, test.loss)
        figure = critical_difference_figure(
            test.loss, test.critical_difference, averages, job.settings["titles"]
        )
        save(figure, job.output.named[f"ranks_{test.loss}"])
