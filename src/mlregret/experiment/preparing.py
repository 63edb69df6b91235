"""Reading a configured data set, and checking it before anything is fitted."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.limits import Limits
from mlregret.data.dataset import Dataset
from mlregret.data.joining import join
from mlregret.data.loading import load_dataset


def read_dataset(reading: dict[str, Any], limits: Limits) -> tuple[Dataset, int | None]:
    """The data set, and the row at which a fixed test set starts."""

    def load(path: str) -> Dataset:
        return load_dataset(
            path, xml=reading.get("xml"), limits=asdict(limits), **reading["options"]
        )

    data, test_start = load(reading["files"][0]), None
    for path in reading["files"][1:]:
        data = join(data, load(path), path)
    if "test" in reading:
        test_start = len(data.Y)
        data = join(data, load(reading["test"]), reading["test"])
    return replace(data, groups=None) if reading["split_groups"] else data, test_start


def check_dataset(data: Dataset, source: str, folds: int, limits: Limits, one_vs_one: bool) -> None:
    units = "rows" if data.groups is None else "groups"
    count = len(data.Y) if data.groups is None else len(np.unique(data.groups))
    if count < folds:
        raise InputError(f"{source}: fewer {units} ({count}) than folds ({folds})")
    if isinstance(data.X, np.ndarray) and data.categories:
        sizes = {column: len(values) for column, values in data.categories.items()}
        widest = data.feature_names[max(sizes, key=sizes.__getitem__)]
        width = data.X.shape[1] + sum(size - 1 for size in sizes.values() if size > 2)
        limits.check_dense(len(data.Y), width, f"{source}, one-hot encoded", f"--ignore '{widest}'")
    if one_vs_one:
        limits.check_label_sets(len(distinct_label_sets(data.Y)[0]), source)


def describe(data: Dataset) -> dict[str, Any]:
    """Table 2's columns."""
    return {
        "instances": len(data.Y),
        "attributes": data.X.shape[1],
        "labels": data.Y.shape[1],
        "cardinality": float(data.Y.sum(axis=1).mean()),
    }
