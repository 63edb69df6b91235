"""A data set stored as arrays, so that it is parsed once and not by every fit."""

import json
from typing import Any, NamedTuple

import numpy as np

from mlregret.core.array_checks import check_csr
from mlregret.core.arrays import IntVector, LabelMatrix
from mlregret.data.dataset import Dataset
from mlregret.storage.archives import damaged, read_arrays, read_header, write_archive
from mlregret.storage.atomic import StrPath

_SPARSE_PARTS = ("data", "indices", "indptr")


class TimeSplit(NamedTuple):
    """The training rows and the test rows of a split by time, each in order of time."""

    earlier: IntVector
    latest: IntVector
    #: For each row of the data set, its run of neighbouring test rows, or -1 if it is not tested.
    #: Neighbours are alike, so error bars count these blocks as they would groups.
    blocks: IntVector

    def sizes(self) -> dict[str, int]:
        """Count the rows on either side, and the blocks."""
        return {
            "earlier": len(self.earlier),
            "latest": len(self.latest),
            "blocks": len(np.unique(self.blocks[self.latest])),
        }


def compact_labels(Y: LabelMatrix) -> LabelMatrix:
    """Return the labels as bytes or, if some are unknown and so NaN, as floats."""
    return Y.astype(np.float32 if np.isnan(Y).any() else np.int8)


def write_prepared(
    path: StrPath,
    data: Dataset,
    test_start: int | None,
    description: dict[str, Any],
    time_split: TimeSplit | None = None,
) -> None:
    """Store a data set in an archive, with its description and any split that it brings."""
    header: dict[str, Any] = {
        "description": description,
        "test_start": test_start,
        "label_names": data.label_names,
        "feature_names": data.feature_names,
        "categories": list(data.categories.items()),
    }
    if data.rules:
        header["rules"] = data.rules
    if data.file_rules:
        header["file_rules"] = data.file_rules
    arrays = {"Y": compact_labels(data.Y), "groups": data.groups, "folds": data.folds}
    if time_split:
        arrays |= time_split._asdict()
    if isinstance(data.X, np.ndarray):
        arrays["X"] = data.X
    elif hasattr(data.X, "columns"):
        texts = json.dumps(data.X.select_dtypes(exclude="number").to_dict("list"))
        arrays["texts"] = np.frombuffer(texts.encode(), np.uint8)
        arrays["X"] = data.X.select_dtypes("number").to_numpy(float)
    else:
        arrays |= {part: getattr(data.X, part) for part in _SPARSE_PARTS}
    present = ((name, array) for name, array in arrays.items() if array is not None)
    write_archive(path, header, present)


def read_prepared(path: StrPath) -> tuple[Dataset, int | None]:
    """Return the data set, and the row at which a fixed test set starts."""
    header = read_header(path)
    arrays = dict(read_arrays(path))
    names = header["feature_names"]
    X: Any = arrays.get("X")
    if X is None:
        from scipy import sparse

        shape = len(arrays["Y"]), len(names)
        values, indices, indptr = (arrays[part] for part in _SPARSE_PARTS)
        try:
            check_csr(values, indices, indptr, shape)
        except ValueError as error:
            raise damaged(path) from error
        X = sparse.csr_array((values, indices, indptr), shape=shape)
    elif "texts" in arrays:
        import pandas as pd

        texts = pd.DataFrame(json.loads(arrays["texts"].tobytes()), dtype="string")
        numbers = pd.DataFrame(X, columns=[name for name in names if name not in texts])
        X = numbers.join(texts)[names]
    categories = {column: tuple(values) for column, values in header["categories"]}
    data = Dataset(
        X=X,
        Y=arrays["Y"],
        label_names=header["label_names"],
        feature_names=names,
        categories=categories,
        groups=arrays.get("groups"),
        folds=arrays.get("folds"),
        rules=header.get("rules"),
        file_rules=header.get("file_rules"),
    )
    return data, header["test_start"]


def read_time_split(path: StrPath) -> TimeSplit | None:
    """Return the data set's split by time, if it has one."""
    arrays = dict(read_arrays(path, only=TimeSplit._fields))
    return TimeSplit(**arrays) if arrays else None


class PreparedLabels(NamedTuple):
    """What scoring and the report need of a prepared data set, which is all but its features."""

    label_names: list[str]
    Y: LabelMatrix
    groups: IntVector | None
    units: IntVector | None  #: what error bars count in place of rows: blocks of time, or groups
    #: The labels of the training rows, where there is one split and no cross-validation.
    training: LabelMatrix | None


def read_prepared_labels(path: StrPath) -> PreparedLabels:
    """Read a data set without its features."""
    header = read_header(path)
    arrays = dict(read_arrays(path, only=["Y", "groups"]))
    Y = arrays["Y"]
    groups = arrays.get("groups")
    units = groups
    training = None if header["test_start"] is None else Y[: header["test_start"]]
    if time_split := read_time_split(path):
        units = time_split.blocks
        training = Y[time_split.earlier]
    return PreparedLabels(header["label_names"], Y, groups, units, training)
