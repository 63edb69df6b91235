"""Tabulate and plot one method's losses against its number of training rows."""

from collections import defaultdict
from statistics import fmean

from mlregret.analysis.learning_curve import CurvePoint, learning_curve
from mlregret.experiment.fewer_rows import with_fewer_rows
from mlregret.experiment.scores import read_scores
from mlregret.experiment.splits import read_splits
from mlregret.presentation.learning_curve import curve_figure
from mlregret.presentation.plotting import save
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    scores = read_scores(job.input.table)
    rows = _training_rows(job, parts=scores.methods)
    points = list(learning_curve(scores, job.settings["method"], rows))
    write_records(job.output.table, points, CurvePoint)
    save(curve_figure(points, scores), job.output.plot)


def _training_rows(job: Job, parts: list[str]) -> dict[str, int]:
    """Count the rows of each part, on average over the first repeat's folds."""
    counts = defaultdict(list)
    settings = job.settings
    for split in read_splits([job.input.prepared], settings["design"], settings["is_shuffled"]):
        for part in parts:
            counts[part].append(len(with_fewer_rows(split, one_in=int(part)).train.Y))
    return {part: round(fmean(counts[part])) for part in parts}
