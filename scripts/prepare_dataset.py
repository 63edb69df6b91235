"""Read a data set, check that the methods can take it, and store it for the fits."""

from pathlib import Path

from mlregret.core.limits import Limits
from mlregret.data.description import check_dataset, describe
from mlregret.experiment.prepared import write_prepared
from mlregret.experiment.time_split import split_by_time
from mlregret.storage.atomic import sha256
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    reading = job.settings["reading"]
    folds = job.settings["folds"]
    limits = Limits(**job.context["limits"])
    source = reading.files[0]
    data, test_start = reading.read(limits)
    check_dataset(data, source, folds, limits)
    about = describe(data, folds, test_start)
    time_split = None
    if data.times is not None and test_start is None:
        time_split = split_by_time(data.times, data.groups)
        about["test_rows"] = len(time_split.latest)
        about["time_split"] = {"column": reading.options["time"], **time_split.sizes()}
    for model in job.context["models"]:
        model.check_data(about, limits, source)
    about["checksums"] = [(Path(path).name, sha256(path)) for path in reading.paths]
    write_prepared(job.output[0], data, test_start, about, time_split)
