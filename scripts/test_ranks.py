"""Test whether the methods' ranks differ, and draw a critical-difference diagram per measure."""

from mlregret.analysis.rank_tests import Friedman, Wilcoxon, friedman_test, wilcoxon_tests
from mlregret.analysis.summary import average_ranks, summarise
from mlregret.experiment.scores import read_scores
from mlregret.presentation.plotting import save
from mlregret.presentation.result_figures import critical_difference_figure
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    results = list(map(read_scores, job.input.scores))
    titles = dict(job.settings["titles"])
    cells = summarise(results)
    losses = results[0].losses
    tests = [friedman_test(cells, loss) for loss in losses]
    write_records(job.output.friedman, tests, Friedman)
    pairs = [test for loss in losses for test in wilcoxon_tests(cells, loss)]
    write_records(job.output.wilcoxon, pairs, Wilcoxon)
    for test in tests:
        figure = critical_difference_figure(
            results[0].measure(test.loss).title,
            test.p_value,
            test.critical_difference,
            average_ranks(cells, test.loss),
            titles,
        )
        svg = job.output.named[f"ranks_{test.loss}"]
        pdf = job.output.named[f"pdf_{test.loss}"]
        save(figure, svg, pdf)
