"""A fit's CPU time and memory, roughly, from the size of its data."""

import math
from contextlib import suppress
from typing import Any

from mlregret.core.errors import InputError
from mlregret.models.learner_types import FoldSize
from mlregret.models.methods import Model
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
    """Forecast from a prepared data set's description, mostly to within a factor of three."""
    rows = about["instances"] - about["test_rows"]
    values = rows * about["values_per_row"]
    size = FoldSize(rows, about["test_rows"], values, about["labels"], about["label_sets"])
    seconds = model.kind.seconds(size, model.learner_kind)
    if model.parameters.get("encoder"):  # a small one, whose time goes by the characters
        seconds_per_character = 1e-3 if model.parameters.get("finetune") else 1e-4
        seconds += rows * about["cells_per_row"] * seconds_per_character
    if not model.grid:
        return seconds
    # Trying one candidate on inner folds costs about two whole fits.
    candidates = math.prod(map(len, model.grid.values()))
    return seconds * (1 + 2 * candidates)


def resources(model: Model, data_file: str, share_of_repeat: float) -> dict[str, int]:
    """Say what to ask of a cluster for one job, with room for the forecast's error."""
    about = TYPICAL
    # A synthetic sample has no description, and a dry run has no file yet.
    with suppress(InputError, OSError):
        about = TYPICAL | read_header(data_file)["description"]
    seconds = seconds_per_fold(model, about) * about["folds"] * share_of_repeat
    minutes = 10 + 5 * seconds / 60
    return {"mem_mb": int(1.5 * megabytes(model, about)), "runtime": int(minutes)}


def megabytes(model: Model, about: dict[str, Any]) -> float:
    """Forecast a fit's peak memory from a prepared data set's description."""
    rows = about["instances"]
    sets = about["label_sets"]
    # A cell is a number of 8 bytes.
    cells_per_row = model.kind.bytes_per_row / 8 + 6 * about["cells_per_row"] + 8 * about["labels"]
    cells = rows * cells_per_row
    if model.kind.is_powerset:
        cells += 2 * rows * sets + 6 * sets**2
    libraries_mb = 2000 if model.parameters.get("encoder") else 700
    return libraries_mb + 8e-6 * cells
