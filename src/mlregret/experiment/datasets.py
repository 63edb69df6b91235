"""A configured data set: which files make it, and reading them."""

import csv
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.core.locations import PROJECT
from mlregret.data.dataset import Dataset
from mlregret.data.labels.label_sources import xml_beside
from mlregret.data.options import OPTIONS
from mlregret.data.sources.download import Source, fetch
from mlregret.models.config import load_config, mirrors

RAW = Path("data", "raw")
#: The keys of a definition that name a further file.
SIDE_FILES = ("test", *(name for name, option in OPTIONS.items() if option.kind == "file"))


@dataclass(frozen=True)
class Reading:
    """The files and options that make a configured data set."""

    files: list[str]  #: which hold the rows
    side_files: dict[str, str]  #: by the key in SIDE_FILES that names each
    options: dict[str, Any]  #: the other reading options
    split_groups: bool  #: whether to forget the groups, so that folds may part their rows
    training_rows: int | None  #: if the first so many rows train, and the others test
    #: The files that are downloaded. A change of their URLs changes no result.
    sources: list[Source] = field(repr=False)

    @classmethod
    def from_config(cls, definition: dict[str, Any]) -> Self:
        """Work out the files of an entry of `dataset_definitions`, without fetching them."""
        parts = _published(definition) or [("data", _located(definition))]
        parts += [(role, _located(definition[role])) for role in SIDE_FILES if role in definition]
        files = []
        side_files = {}
        for role, part in parts:
            path = str(part.path if isinstance(part, Source) else part)
            if role == "data":
                files.append(path)
            else:
                side_files[role] = path
        names_its_labels = "labels" in definition or "tags" in definition
        if not names_its_labels and (xml := xml_beside(Path(files[0]))):
            side_files.setdefault("xml", str(xml))
        options = {
            key: definition[key] for key in OPTIONS if key in definition and key not in SIDE_FILES
        }
        return cls(
            files=files,
            side_files=side_files,
            options=options,
            split_groups=definition.get("split_groups", False),
            training_rows=definition.get("training_rows"),
            sources=[part for _, part in parts if isinstance(part, Source)],
        )

    @property
    def paths(self) -> list[str]:
        """Return every file that is read."""
        return [*self.files, *self.side_files.values()]

    def read(self, limits: Limits = DEFAULT_LIMITS) -> tuple[Dataset, int | None]:
        """Return the data set, and the row at which a fixed test set starts."""
        from mlregret.data.loading import load_together

        options: dict[str, Any] = {**self.options, **self.side_files}
        data, test_start = load_together(self.files, **options, limits=asdict(limits))
        if self.split_groups:
            data = replace(data, groups=None)
        if self.training_rows and self.training_rows >= len(data.Y):
            raise InputError(f"training_rows leaves no test row of the {len(data.Y):,} rows")
        return data, self.training_rows or test_start


def fetch_and_read(name: str) -> tuple[Dataset, int | None]:
    """Download and read a data set of the default config, outside the workflow."""
    return fetch_files(load_config()["dataset_definitions"][name]).read()


def fetch_files(definition: dict[str, Any]) -> Reading:
    """Download a data set's files, outside the workflow."""
    config = load_config()
    reading = Reading.from_config(definition)
    with TemporaryDirectory() as notes:
        for source in reading.sources:
            fetch(source, mirrors(config), **config["download"], silent_hosts=Path(notes))
    return reading


def _located(file: dict[str, Any]) -> Source | Path:
    """Return a local file's path, or else what to download and where to."""
    if "path" in file:
        return Path(file["path"]).expanduser()
    name = PurePosixPath(unquote(urlsplit(file["url"]).path)).name
    checksum = file["sha256"].lower()
    # Snakemake takes braces for wildcards, and a name of dots alone would be a folder.
    safe_name = re.sub(r"[{}\\]|^\.+$", "_", name) or "download"
    return Source(path=RAW / checksum[:12] / safe_name, sha256=checksum, urls=(file["url"],))


def _published(definition: dict[str, Any]) -> list[tuple[str, Source | Path]]:
    """Return each file of a benchmark or a standard split, with its role."""
    name = definition.get("benchmark") or definition.get("standard_split")
    table = "sources.csv" if "benchmark" in definition else "standard_splits.csv"
    with (PROJECT / "data" / table).open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["dataset"] == name]
    parts: list[tuple[str, Source | Path]] = []
    for row in rows:
        role = row.get("role", "xml" if row["file"].endswith(".xml") else "data")
        urls = tuple(url for url in (row["url"], row.get("second_url")) if url)
        parts.append((role, Source(path=RAW / row["file"], sha256=row["sha256"], urls=urls)))
    return parts
