"""Reading rows to predict for, the way that the training file was read."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatMatrix, IntVector
from mlregret.core.messages import LOGGER, say, warn
from mlregret.core.sparsity import dense
from mlregret.data.columns.conventions import Conventions, FixedConventions
from mlregret.data.columns.features import Features, later_features
from mlregret.data.labels.given_labels import GivenLabels
from mlregret.data.layout import expectations
from mlregret.data.options import how_saved
from mlregret.data.readers import Source, read_blocks, reader_for
from mlregret.data.readers.reader import block_rows
from mlregret.data.request import Request, request_of
from mlregret.data.table import Table
from mlregret.storage.atomic import StrPath


class Block(NamedTuple):
    """Some new rows, ready for a model."""

    X: Any  #: as in a `Dataset`
    kept: dict[str, list[Any]] = {}  #: by name, the columns that are copied to the output
    known: FloatMatrix | None = None  #: the labels that are given
    unseen: dict[int, BoolVector] = {}  #: by column, the rows whose category training did not have

    def take(self, rows: IntVector) -> "Block":
        """Return the features of some of the rows."""
        X = self.X.iloc[rows] if hasattr(self.X, "iloc") else self.X[rows]
        return Block(X, unseen={column: marks[rows] for column, marks in self.unseen.items()})


def read_new_rows(
    path: StrPath, layout: dict[str, Any], keep: Sequence[str] | str = (), **options: Any
) -> Iterator[tuple[Any, dict[str, list[Any]]]]:
    """Yield blocks of features as in the `Dataset` with this `layout`, and their `keep` columns.

    Kept cells are as written: text, or from JSON the values themselves.
    The file may be saved in another way than the training file, and may lack the labels. Of the
    options of `load_dataset`, those that are not None and say how it was saved are used.
    """
    return (block[:2] for block in read_rows_and_labels(path, layout, keep, [], **options))


def read_rows_and_labels(
    path: StrPath,
    layout: dict[str, Any],
    keep: Sequence[str] | str,
    names: list[str],
    /,
    **options: Any,
) -> Iterator[Block]:
    """Add to each block of `read_new_rows` what it has of the labels with these `names`."""
    path = Path(path)
    request = request_like_training(path, layout, options)
    keep = request_of({"keep": keep}).keep
    labels = GivenLabels(names, layout, options) if names else None
    needed_as_text = (*keep, *labels.columns) if labels else keep
    conventions = conventions_for(path, request, layout)
    request = replace(request, keep=needed_as_text, in_blocks=True)
    size = block_rows(1 if layout["sparse"] else len(layout["features"]))
    yield from blocks_of(read_blocks(path, request), layout, conventions, keep, labels, size)


def request_like_training(
    source: Source, layout: dict[str, Any], options: dict[str, Any]
) -> Request:
    """Return the request for a later file's features. `options` may say how it was saved."""
    given = how_saved(options)
    inherited = {"header": layout["header"], "bags": layout["bags"]}
    request = replace(request_of(inherited | given), **expectations(layout))
    if not isinstance(source, Path):
        return request
    # Plain lines of text have no mark of their format.
    fallback = layout["format"] if layout["format"] in ("fasttext", "tsv") else "csv"
    request = replace(request, format=reader_for(source, request.format, fallback).name)
    encoding = layout["encoding"]
    if "encoding" not in given and request.format == layout["format"] and encoding != "utf-8":
        # Most encodings take any bytes, so a wrong one would garble the text with no error.
        warn(
            f"{source}: read as {encoding}, like the training file; if it is not, give `encoding=`"
        )
        request = replace(request, encoding=encoding)
    return request


def conventions_for(source: Source, request: Request, layout: dict[str, Any]) -> Conventions:
    """Return what settles how the numbers and dates of a later file or DataFrame are read."""
    if isinstance(source, Path):
        return Conventions(layout, partial(_reread, source, request), request.decimal)
    return FixedConventions(layout)


@contextmanager
def _reread(path: Path, request: Request, columns: Sequence[str]) -> Iterator[Iterator[Table]]:
    """Read a file once more, without repeating its messages. These columns stay as written."""
    is_delimited = reader_for(path, request.format).name in ("csv", "tsv")
    request = replace(request, keep=tuple(columns) if is_delimited else (), in_blocks=True)
    level = LOGGER.level
    LOGGER.setLevel("WARNING")
    try:
        with warnings.catch_warnings(action="ignore"):
            yield read_blocks(path, request)
    finally:
        LOGGER.setLevel(level)


def blocks_of(
    tables: Iterable[Table],
    layout: dict[str, Any],
    conventions: Conventions,
    keep: Sequence[str],
    labels: GivenLabels | None,
    size: int,
) -> Iterator[Block]:
    """Turn tables into blocks of at most `size` rows, and report the unseen categories."""
    categories = {
        column: tuple(layout["categories"][name])
        for column, name in enumerate(layout["features"])
        if name in layout["categories"]
    }
    filled: Counter[int] = Counter()
    unseen: Counter[int] = Counter()
    for table in tables:
        features = later_features(table, layout, conventions)
        gaps = features.values != features.values  # NaN alone differs from itself, even if sparse
        gap_counts = gaps.sum(axis=0)
        features = features.renumbered(categories)
        is_unseen = (features.values != features.values) != gaps
        with_unseen = np.flatnonzero(is_unseen.sum(axis=0)).tolist()
        lost = {column: dense(is_unseen[:, [column]]).ravel() for column in with_unseen}
        filled.update({column: len(table.lines) - int(gap_counts[column]) for column in categories})
        unseen.update({column: int(rows.sum()) for column, rows in lost.items()})
        kept = table.verbatim(keep)
        known = labels.read(table) if labels else None
        for start in range(0, len(table.lines), size):
            rows = slice(start, start + size)
            yield Block(
                _matrix(features, rows, layout["sparse"]),
                {name: cells[rows] for name, cells in kept.items()},
                None if known is None else known[rows],
                {column: marks[rows] for column, marks in lost.items()},
            )
    for column, count in unseen.items():
        report = warn if count == filled[column] else say
        report(
            f"{table.path}, column '{layout['features'][column]}': {count:,} of {filled[column]:,} "
            "values were not seen in training, and count as missing"
        )


def _matrix(features: Features, rows: slice, is_sparse: bool) -> Any:
    """Return some rows' features, dense or sparse as they were in training."""
    values = features.values[rows]
    if is_sparse and isinstance(values, np.ndarray):
        values = sparse.csr_array(values)
    texts = {column: cells[rows] for column, cells in features.texts.items()}
    return replace(features, values=values if is_sparse else dense(values), texts=texts).matrix()
