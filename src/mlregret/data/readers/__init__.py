"""One module a file format. They import pandas, SciPy and the like only when they read."""

import codecs
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.messages import warn
from mlregret.data.columns.compound import source_columns
from mlregret.data.columns.guessing import Totals
from mlregret.data.readers.arff.file import READER as ARFF
from mlregret.data.readers.delimited.file import CSV, TSV
from mlregret.data.readers.excel.file import READER as EXCEL
from mlregret.data.readers.fasttext_file import READER as FASTTEXT
from mlregret.data.readers.frame import frame_table
from mlregret.data.readers.json_file import JSON, JSON_LINES
from mlregret.data.readers.libsvm_file import READER as LIBSVM
from mlregret.data.readers.matlab_file import READER as MATLAB
from mlregret.data.readers.parquet_file import READER as PARQUET
from mlregret.data.readers.prodigy import with_answers_applied
from mlregret.data.readers.reader import Reader
from mlregret.data.request import Request
from mlregret.data.table import Table, stacked
from mlregret.data.text_file import first_bytes, without_gz
from mlregret.storage.atomic import StrPath

if TYPE_CHECKING:
    import pandas as pd

#: What rows can be read from.
Source: TypeAlias = Union[StrPath, "pd.DataFrame"]
#: In the order in which they are tried on a file's content.
READERS = {
    reader.name: reader
    for reader in (PARQUET, EXCEL, MATLAB, JSON, JSON_LINES, ARFF, FASTTEXT, LIBSVM, CSV, TSV)
}
#: How NumPy's arrays, pickles, HDF5, Feather and SQLite start. No encoding makes text of them.
_OTHER_FORMATS = (b"\x93NUMPY", b"\x80\x04", b"\x80\x05", b"\x89HDF", b"ARROW1", b"SQLite format")


def reader_for(path: Path, name: str | None, otherwise: str = CSV.name) -> Reader:
    """Choose a reader by the format's name, else by the file's suffix, else by its content."""
    start = first_bytes(path).removeprefix(codecs.BOM_UTF8)
    if start.startswith(_OTHER_FORMATS) or path.suffix.lower() == ".npz":
        raise InputError(f"{path}: this binary format cannot be read; save it as CSV or Parquet")
    suffix = f".{name.lower()}" if name else without_gz(path).suffix.lower()
    for reader in READERS.values():
        if suffix in reader.suffixes or (name and name.lower() == reader.name):
            return reader
    if name:
        raise InputError(f"{path}: `format='{name}'` is unknown; choose from {', '.join(READERS)}")
    return next((r for r in READERS.values() if r.recognises(start)), READERS[otherwise])


def as_source(given: object) -> Source:
    """Return a file's name as a Path, and a DataFrame as it is. Refuse anything else."""
    if isinstance(given, str | os.PathLike):
        return Path(given)
    import pandas as pd

    if not isinstance(given, pd.DataFrame):
        raise InputError(f"give a file's name or a pandas DataFrame, not {type(given).__name__}")
    return given


def format_of(source: Source, name: str | None) -> str | None:
    """Return the name of a file's format. A DataFrame has none."""
    return reader_for(source, name).name if isinstance(source, Path) else None


def read_blocks(path: Path, request: Request) -> Iterator[Table]:
    """Yield a file's rows a block at a time. Refuse it once it passes a limit."""
    reader = reader_for(path, request.format)
    request = _with_source_columns(request)
    if request.bags and not reader.takes_bags and not request.features:
        raise InputError(f"{path}: `bags=` is for relational ARFF")
    rows = texts = 0
    totals = Totals()
    for table in reader.read(path, request):
        if len(table.lines):
            rows += len(table.lines)
            texts += sum(len(column.texts or ()) for column in table.columns)
            width = len(table.columns) if isinstance(table.values, np.ndarray) else 0
            request.file_limits.check_table(rows, width, path, texts)
            if reader in (CSV, TSV, EXCEL):
                totals.add(table)
            yield with_answers_applied(table, request) if request.in_blocks else table
    if not rows:
        raise InputError(f"{path}: it has no rows; the file is empty or cut off")
    if totals.line and rows > 3:
        warn(f"{path}, line {totals.line}: this looks like a row of totals; if it is, remove it")


def read_table(source: Source, request: Request) -> Table:
    """Return all the rows of a file or a DataFrame as one table."""
    if isinstance(source, str | os.PathLike):
        table = stacked(read_blocks(Path(source), request))
        is_whole = table.places is None or table.places[-1] == len(table.lines) - 1
        table = replace(table, places=None) if is_whole else table
    else:
        table = frame_table(source, _with_source_columns(request))
    return with_answers_applied(table, request)


def _with_source_columns(request: Request) -> Request:
    """Ask for the columns that a model's features came from, such as a date for its parts."""
    if not request.namings:
        return request
    whole, unlabelled, features = request.namings
    sources = tuple(source_columns(features, whole))
    return replace(request, features=sources, namings=(whole, unlabelled, sources))
