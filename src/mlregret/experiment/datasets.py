"""A configured data set: which files make it, reading them, and checking it before any fit."""

import csv
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.core.locations import PROJECT
from mlregret.data.dataset import Dataset
from mlregret.data.download import Source, fetch
from mlregret.data.label_sources import xml_beside
from mlregret.data.options import OPTIONS
from mlregret.experiment.config import load_config, mirrors

RAW = Path("data", "raw")
#: The keys of a definition that name a further file.
SIDE_FILES = ("test", *(name for name, option in OPTIONS.items() if option.kind == "file"))


@dataclass(frozen=True)
class Reading:
    files: list[str]
    side_files: dict[str, str]
    options: dict[str, Any]
    split_groups: bool
    #: The files that are downloaded. A change of their URLs changes no result.
    sources: list[Source] = field(repr=False)

    @classmethod
    def from_config(cls, definition: dict[str, Any]) -> Self:
        parts = _published(definition) or [("data", _located(definition))]
        parts += [(role, _located(definition[role])) for role in SIDE_FILES if role in definition]
        paths = [(role, str(getattr(part, "path", part))) for role, part in parts]
        files = [path for role, path in paths if role == "data"]
        side_files = {role: path for role, path in paths if role != "data"}
        if not definition.keys() & {"labels", "tags"} and (xml := xml_beside(Path(files[0]))):
            side_files.setdefault("xml", str(xml))
        options = {key: definition[key] for key in OPTIONS if key in definition.keys() - SIDE_FILES}
        sources = [part for _, part in parts if isinstance(part, Source)]
        return cls(files, side_files, options, definition.get("split_groups", False), sources)

    @property
    def paths(self) -> list[str]:
        return [*self.files, *self.side_files.values()]

    def read(self, limits: Limits = DEFAULT_LIMITS) -> tuple[Dataset, int | None]:
        """Return the data set, and the row at which a fixed test set starts."""
        from mlregret.data.loading import load_together

        options: dict[str, Any] = {**self.options, **self.side_files}
        data, test_start = load_together(self.files, **options, limits=asdict(limits))
        return replace(data, groups=None) if self.split_groups else data, test_start


def fetch_and_read(name: str) -> tuple[Dataset, int | None]:
    """Download and read a data set of the default config, outside the workflow."""
    return fetch_files(load_config()["dataset_definitions"][name]).read()


def fetch_files(definition: dict[str, Any]) -> Reading:
    """Download a data set's files, outside the workflow."""
    config, reading = load_config(), Reading.from_config(definition)
    with TemporaryDirectory() as notes:
        for source in reading.sources:
            fetch(source, mirrors(config), **config["download"], silent_hosts=Path(notes))
    return reading


def check_dataset(data: Dataset, source: str, folds: int, limits: Limits) -> None:
    units = "rows" if data.groups is None else "groups"
    count = len(data.Y) if data.groups is None else len(np.unique(data.groups))
    if count < folds:
        raise InputError(f"{source}: fewer {units} ({count}) than folds ({folds})")
    if np.isnan(data.Y).all():
        raise InputError(f"{source}: no label is known in any row")
    if isinstance(data.X, np.ndarray) and data.categories:
        sizes = {column: len(values) for column, values in data.categories.items()}
        widest = data.feature_names[max(sizes, key=sizes.__getitem__)]
        width = data.X.shape[1] + sum(size - 1 for size in sizes.values() if size > 2)
        limits.check_dense(len(data.Y), width, f"{source}, one-hot encoded", f"--ignore '{widest}'")


def describe(data: Dataset, folds: int = 1, test_start: int | None = None) -> dict[str, Any]:
    """Return the sizes that tables, limits and forecasts need."""
    rows, X = len(data.Y), data.X
    if hasattr(X, "columns"):
        texts = X.select_dtypes(exclude="number")
        characters = sum(texts[name].str.len().sum() for name in texts)
        # A character starts about four n-grams.
        cells, values = X.size + characters, X.size + 4 * characters
    else:
        cells, values = X.size, np.count_nonzero(X) if isinstance(X, np.ndarray) else X.nnz
    if data.folds is not None:
        folds = len(np.unique(data.folds))
    # With unknown labels, each label adds its rate among the rows where it is known.
    unknown = np.isnan(data.Y)
    rates = np.nansum(data.Y, axis=0) / np.maximum(rows - unknown.sum(axis=0), 1)
    return {
        "instances": rows,
        "attributes": X.shape[1],
        "labels": data.Y.shape[1],
        "cardinality": float(rates.sum() if unknown.any() else data.Y.sum(axis=1).mean()),
        "label_sets": len(distinct_label_sets(data.Y == 1)[0]),
        "cells_per_row": float(cells / rows),
        "values_per_row": float(values / rows),
        "folds": folds,
        "test_rows": rows // folds if test_start is None else rows - test_start,
        **({"partial_rows": int(unknown.any(axis=1).sum())} if unknown.any() else {}),
    }


def _located(file: dict[str, Any]) -> Source | Path:
    if "path" in file:
        return Path(file["path"]).expanduser()
    name = PurePosixPath(unquote(urlsplit(file["url"]).path)).name
    checksum = file["sha256"].lower()
    path = RAW / checksum[:12] / (re.sub(r"[{}\\]|^\.+$", "_", name) or "download")
    return Source(path, checksum, (file["url"],))


def _published(definition: dict[str, Any]) -> list[tuple[str, Source | Path]]:
    """Return each file of a benchmark or a standard split, with its role."""
    name = definition.get("benchmark") or definition.get("standard_split")
    table = "sources.csv" if "benchmark" in definition else "standard_splits.csv"
    with (PROJECT / "data" / table).open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["dataset"] == name]
    return [
        (
            row.get("role", "xml" if row["file"].endswith(".xml") else "data"),
            Source(
                RAW / row["file"],
                row["sha256"],
                tuple(filter(None, [row["url"], row.get("second_url")])),
            ),
        )
        for row in rows
    ]
