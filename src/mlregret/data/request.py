"""What a reader is asked for."""

import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.data.label_sources import split_names
from mlregret.data.text_file import TextFile

_NO_LIMITS = Limits(math.inf, math.inf, rows=sys.maxsize, text_cells=sys.maxsize)


@dataclass(frozen=True)
class Request:
    """The options of `load_dataset`, and what is known from a file read before."""

    labels: tuple[str, ...] = ()
    tags: str | None = None
    text: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    group: str | None = None
    fold_column: str | None = None
    header: bool = True
    format: str | None = None
    bags: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    limits: Limits = DEFAULT_LIMITS

    #: If given, the only features that are needed.
    features: tuple[str, ...] = ()
    #: Columns that are needed as they are written.
    keep: tuple[str, ...] = ()
    #: Names that the header may have, where none is sure.
    hints: tuple[str, ...] = ()
    #: The names that the columns of a file with no header may have; its width chooses.
    namings: tuple[tuple[str, ...], ...] = ()
    #: The separator and decimal mark of the file read before.
    separator: str | None = None
    mark: str | None = None
    #: The blocks will be used one by one, so the file may have any size.
    in_blocks: bool = False

    def __post_init__(self) -> None:
        if self.bags not in (None, "flatten", "rows") or self.decimal not in (None, ".", ","):
            raise InputError("bags must be 'flatten' or 'rows', and decimal must be '.' or ','")
        if self.labels and self.tags:
            raise InputError("give either --labels, a column for each, or --tags, one column")

    @property
    def landmarks(self) -> tuple[str, ...]:
        """The names by which the header is recognised."""
        return self.labels or ((self.tags, *self.text) if self.tags else self.features)

    @property
    def as_text(self) -> tuple[str, ...]:
        """Columns whose cells must not be taken for numbers."""
        single = filter(None, (self.tags, self.group, self.fold_column))
        return (*self.text, *self.nominal, *self.keep, *single)

    @property
    def file_limits(self) -> Limits:
        return _NO_LIMITS if self.in_blocks else self.limits

    def text_file(self, path: Path) -> TextFile:
        return TextFile(path, self.encoding, self.file_limits)


def request_of(options: dict[str, Any]) -> Request:
    """Names may come as lists or separated by commas, and a column's number as a number."""
    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() & {"labels", "text", "nominal", "ignore", "keep"}:
        names = split_names(given[key]) if isinstance(given[key], str) else given[key]
        given[key] = tuple(map(str, names))
    for key in given.keys() & {"tags", "group", "fold_column"}:
        given[key] = str(given[key])
    limits = Limits(**given.pop("limits", {}))
    return Request(**given, limits=limits)
