"""Decode each method's stored estimates on one data set for each loss, and score them."""

from typing import Any
from zipfile import ZipFile

from mlregret.core.measures import Loss, costs, resolve
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.diagnostics import write_diagnostics
from mlregret.experiment.evaluation import score_dataset
from mlregret.experiment.outside.label_files import read_costs
from mlregret.experiment.predictions import method_folds
from mlregret.experiment.prepared import read_rows_about
from mlregret.experiment.sampling_error import RESAMPLES
from mlregret.experiment.scores import write_scores
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    settings = job.settings
    problem = job.settings["problem"]
    if problem:
        about: dict[str, Any] = {"label_names": PROBLEMS[problem].sample(1).label_names}
    else:
        about = read_rows_about(job.input.prepared[0])
    losses = [_loss(job, name, about["label_names"]) for name in settings["losses"]]
    methods = {name: method_folds(method) for name, method in settings["methods"].items()}
    about["resamples"] = settings["resamples"] or RESAMPLES
    any_method = next(iter(settings["methods"].values()))
    about["fold_count"] = sum(map(_count_folds, any_method.files))
    scores = score_dataset(settings["dataset"], methods, losses, problem=problem, **about)
    write_diagnostics(job.output.diagnostics, scores.diagnostics)
    write_scores(job.output.table, scores)


def _loss(job: Job, name: str, label_names: list[str]) -> Loss:
    if name != "cost":
        return resolve(name)
    path, _checksum = job.settings["costs"]
    return costs(*read_costs(path, label_names))


def _count_folds(predictions: str) -> int:
    with ZipFile(predictions) as archive:
        return sum(name.endswith("/rows.npy") for name in archive.namelist())
