"""A fit's CPU time and memory, roughly, from the size of its data."""

import math
from contextlib import suppress
from typing import Any

from mlregret.core.errors import InputError
from mlregret.experiment.methods import Model
from mlregret.storage.archives import read_header

#: For ordering methods before any data have been read.
TYPICAL = {
    "instances": 5000,
    "test_rows": 1500,
    "cells_per_row": 100,  # stored numbers and characters
    "values_per_row": 100,  # features that are not 0
    "labels": 20,
    "label_sets": 200,
    "folds": 3,
}


def seconds_per_fold(model: Model, about: dict[str, Any]) -> float:
    """`about` describes a prepared data set. Mostly good to a factor of three for our methods."""
    rows = about["instances"] - about["test_rows"]
    values, labels, sets = rows * about["values_per_row"], about["labels"], about["label_sets"]
    kind = model.kind.fits_as or model.type
    learner = (model.learner or "").rpartition(".")[2]
    one_label = _one_label(learner, rows, values)
    seconds = {
        "constant": 0,
        "br_linear": 4e-9 * values * (labels + 100),
        "joint": 8e-4 * min(rows, 6000) + 2e-4 * rows + 2e-8 * values * (labels + 20),
        "mlknn": 1e-10 * rows * values + 1e-8 * rows**2,
        "lp": 2.5e-8 * about["instances"] * sets**2 + 3e-8 * rows**2 + 5 * one_label
        if learner == "PairwiseSVM"
        else sets * one_label / 3,
        "ecc": 10 * labels * one_label,
        "rakel": 15 * labels * one_label,
        "pcc": labels * (one_label + 3e-4 * about["test_rows"]),
    }.get(kind, labels * one_label)
    candidates = math.prod(map(len, model.grid.values()))
    return seconds * (1 + 2 * candidates if model.grid else 1)


def resources(model: Model, data_file: str, share_of_repeat: float) -> dict[str, int]:
    """What to ask of a cluster for one job, with room for the forecast's error."""
    about = TYPICAL
    # A synthetic sample has no description, and a dry run has no file yet.
    with suppress(InputError, OSError):
        about = TYPICAL | read_header(data_file)["description"]
    seconds = seconds_per_fold(model, about) * about["folds"] * share_of_repeat
    return {"mem_mb": int(1.5 * megabytes(model, about)), "runtime": int(10 + 5 * seconds / 60)}


def megabytes(model: Model, about: dict[str, Any]) -> float:
    rows, sets = about["instances"], about["label_sets"]
    cells = rows * (40 + 6 * about["cells_per_row"] + 8 * about["labels"])
    if (model.kind.fits_as or model.type) == "lp":
        cells += 2 * rows * sets + 6 * sets**2
    return 700 + 8e-6 * cells


def _one_label(learner: str, rows: float, values: float) -> float:
    if learner == "MLRules":
        return 4e-7 * values + 3e-5 * rows
    if learner in ("LinearSVM", "PairwiseSVM"):
        return (7e-9 * rows**2 if rows <= 6000 else 1e-5 * rows) + 6e-8 * values
    return 0.01 + 1e-7 * values
