"""A data set stored as arrays, so that it is parsed once and not by every fit."""

from typing import Any

import numpy as np

from mlregret.data.dataset import Dataset
from mlregret.storage.archives import read_arrays, read_header, write_archive
from mlregret.storage.atomic import StrPath

_SPARSE_PARTS = ("data", "indices", "indptr")


def write_prepared(
    path: StrPath, data: Dataset, test_start: int | None, description: dict[str, Any]
) -> None:
    header = {
        "description": description,
        "test_start": test_start,
        "label_names": data.label_names,
        "feature_names": data.feature_names,
        "categories": list(data.categories.items()),
    }
    arrays = {"Y": data.Y.astype(np.int8)}
    if isinstance(data.X, np.ndarray):
        arrays["X"] = data.X
    else:
        arrays |= {part: getattr(data.X, part) for part in _SPARSE_PARTS}
    if data.groups is not None:
        arrays["groups"] = data.groups
    write_archive(path, header, arrays.items())


def read_prepared(path: StrPath) -> tuple[Dataset, int | None]:
    """The data set, and the row at which a fixed test set starts."""
    header, arrays = read_header(path), dict(read_arrays(path))
    X = arrays.get("X")
    if X is None:
        from scipy import sparse

        shape = len(arrays["Y"]), len(header["feature_names"])
        X = sparse.csr_array(tuple(arrays[part] for part in _SPARSE_PARTS), shape=shape)
    categories = {column: tuple(values) for column, values in header["categories"]}
    names = header["label_names"], header["feature_names"]
    return Dataset(X, arrays["Y"], *names, categories, arrays.get("groups")), header["test_start"]
