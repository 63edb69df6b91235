from typing import Any
from zipfile import ZipFile

from mlregret.core.measures import costs, resolve
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.diagnostics import write_diagnostics
from mlregret.experiment.evaluation import score_dataset
from mlregret.experiment.outside.label_files import read_costs
from mlregret.experiment.predictions import method_folds
from mlregret.experiment.prepared import read_rows_about
from mlregret.experiment.sampling_error import RESAMPLES
from mlregret.experiment.scores import write_scores
from mlregret.workflow.job import Job


def count_folds(path: str) -> int:
    with ZipFile(path) as archive:
        return sum(name.endswith("/rows.npy") for name in archive.namelist())


def main(job: Job) -> None:
    settings = job.settings
    problem = job.settings["problem"]
    if problem:
        about: dict[str, Any] = {"label_names": PROBLEMS[problem].sample(1).label_names}
    else:
        about = read_rows_about(job.input.prepared[0])
    losses = [
        costs(*read_costs(settings["costs"][0], about["label_names"]))
        if name == "cost"
        else resolve(name)
        for name in settings["losses"]
    ]
    methods = {name: method_folds(method) for name, method in settings["methods"].items()}
    about["resamples"] = settings["resamples"] or RESAMPLES
    about["fold_count"] = sum(map(count_folds, next(iter(settings["methods"].values())).files))
    scores = score_dataset(settings["dataset"], methods, losses, problem=problem, **about)
    write_diagnostics(job.output.diagnostics, scores.diagnostics)
    write_scores(job.output.table, scores)
