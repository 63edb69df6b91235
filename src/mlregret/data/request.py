"""What a reader is asked for."""

import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.data.labels.label_sources import split_names
from mlregret.data.options import OPTIONS, ReadingOptions
from mlregret.data.text_file import TextFile

_NO_LIMITS = Limits(
    file_mb=math.inf, dense_cells=math.inf, rows=sys.maxsize, text_cells=sys.maxsize
)


@dataclass(frozen=True)
class Request(ReadingOptions):
    """The options of `load_dataset`, and what is known from a file read before."""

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
    #: The sheet that was named for the file read before. Among equals, it is preferred.
    usual_sheet: str | None = None
    #: The blocks will be used one by one, so the file may have any size.
    in_blocks: bool = False

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            if isinstance(option.kind, tuple) and getattr(self, name) not in (None, *option.kind):
                raise InputError(f"{name} must be {' or '.join(map(repr, option.kind))}")
        if self.labels and self.tags:
            raise InputError(
                "give either `labels=`, a column for each, or `tags=`, which lists them"
            )

    @property
    def tag_names(self) -> tuple[str, ...]:
        """Return the names that the columns of tags may have: "a,b" may be one column, or two."""
        if isinstance(self.tags, str):
            return tuple(dict.fromkeys([*split_names(self.tags), self.tags]))
        return self.tags or ()

    @property
    def landmarks(self) -> tuple[str, ...]:
        """Return the names by which the header is recognised."""
        return self.labels or ((*self.tag_names, *self.text) if self.tags else self.features)

    @property
    def as_text(self) -> tuple[str, ...]:
        """Return the columns whose cells must not be taken for numbers."""
        single = filter(None, (self.item, self.group, self.time, self.fold_column))
        labels = self.labels if self.blank or self.unknown else ()  # or NA would pass as a blank
        return (*self.text, *self.nominal, *self.keep, *self.tag_names, *labels, *single)

    @property
    def file_limits(self) -> Limits:
        """Return the limits on the whole file, of which there are none if it is read in blocks."""
        return _NO_LIMITS if self.in_blocks else self.limits

    def text_file(self, path: Path) -> TextFile:
        """Open a text file with this request's encoding and limits."""
        return TextFile(path, self.encoding, self.file_limits)


def request_of(options: dict[str, Any]) -> Request:
    """Make a request from a user's options. A list of names may be one string, with commas."""
    given = {key: value for key, value in options.items() if value is not None}
    for key, value in given.items():
        kind = OPTIONS[key].kind if key in OPTIONS else None
        if kind == "names" or key == "keep" or (kind == "columns" and np.ndim(value)):
            given[key] = tuple(map(str, split_names(value) if isinstance(value, str) else value))
        elif kind == "marks":
            given[key] = tuple(map(str, value if np.ndim(value) else split_names(str(value))))
        elif kind in ("text", "columns"):
            given[key] = str(value)  # a column may be named by its number
    limits = Limits(**given.pop("limits", {}))
    return Request(**given, limits=limits)
