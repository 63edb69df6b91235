"""Set the joint model beside published figures, the paper's methods and Bayes' risks."""

from mlregret.analysis.dependence import INDEPENDENT
from mlregret.analysis.published import Standing, standings
from mlregret.analysis.summary import summarise
from mlregret.experiment.scores import read_scores
from mlregret.paper.layouts import loss_table
from mlregret.paper.with_joint import bayes_table, benchmarks_table
from mlregret.presentation.plotting import save
from mlregret.presentation.records import write_all_records
from mlregret.presentation.rendering import write_table
from mlregret.presentation.scoreboard import published_figure, published_table, splits_table
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    settings = job.settings
    output = job.output
    titles = job.settings["titles"]
    splits = list(map(read_scores, job.input.splits))
    folds = list(map(read_scores, job.input.folds))
    write_all_records({"dependence": output.dependence}, splits + folds)

    by_split = {settings["standard_splits"][scores.dataset]: scores for scores in splits}
    published = list(standings(by_split))
    write_records(output.scoreboard, published, Standing)
    write_table(output.published, published_table(published))
    save(published_figure(published), *output.plot)
    write_table(output.splits, splits_table(splits, titles))

    real = [scores for scores in folds if not scores.synthetic]
    benchmarks = benchmarks_table(real, titles, settings["as_printed"], settings["leaking"])
    write_table(output.benchmarks, benchmarks)
    synthetic = [scores for scores in folds if scores.synthetic]
    write_table(output.bayes, bayes_table(synthetic, titles))

    if ranked := [scores for scores in real if scores.dataset in settings["ranked"]]:
        columns = {method: titles[method] for method in ranked[0].methods if method != INDEPENDENT}
        cells = summarise(scores.of_methods(columns) for scores in ranked)
        write_table(output.table3, loss_table("table3", cells, columns))
        write_table(output.table4, loss_table("table4", cells, columns))
