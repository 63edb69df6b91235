"""Decode each method's stored estimates on one data set for each loss, and score them."""

from dataclasses import replace
from zipfile import ZipFile

from mlregret.core.measures import Loss, costs, resolve
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.diagnostics import write_diagnostics
from mlregret.experiment.evaluation import score_dataset
from mlregret.experiment.outside.label_files import read_costs
from mlregret.experiment.predictions import method_folds
from mlregret.experiment.prepared import read_prepared_labels
from mlregret.experiment.sampling_error import RESAMPLES
from mlregret.experiment.scores import write_scores
from mlregret.storage.archives import read_header
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    settings = job.settings
    problem = settings["problem"]
    if problem:
        label_names = PROBLEMS[problem].sample(1).label_names
        units = None
        time_split = {}
    else:
        (prepared,) = job.input.prepared
        labels = read_prepared_labels(prepared)
        label_names = labels.label_names
        units = labels.units
        time_split = read_header(prepared)["description"].get("time_split", {})
    any_method = next(iter(settings["methods"].values()))
    scores = score_dataset(
        settings["dataset"],
        {name: method_folds(method) for name, method in settings["methods"].items()},
        [_loss(job, name, label_names) for name in settings["losses"]],
        problem=problem,
        groups=units,
        label_names=label_names,
        resamples=settings["resamples"] or RESAMPLES,
        fold_count=sum(map(_count_folds, any_method.files)),
    )
    scores = replace(scores, time_split=time_split)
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
