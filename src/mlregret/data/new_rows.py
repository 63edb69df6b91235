"""Reading rows to predict for, the way that the training file was read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mlregret.core.arrays import FloatMatrix
from mlregret.core.messages import say, warn
from mlregret.core.sparsity import dense
from mlregret.data.features import Features, later_features
from mlregret.data.given_labels import GivenLabels
from mlregret.data.layout import expectations
from mlregret.data.options import how_saved
from mlregret.data.readers import read_blocks, reader_for
from mlregret.data.readers.reader import block_rows
from mlregret.data.request import request_of
from mlregret.storage.atomic import StrPath

#: Features, kept columns by name, and the labels that are given.
Block = tuple[Any, dict[str, list[Any]], FloatMatrix | None]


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
    given = how_saved(options)
    inherited = {"header": layout["header"], "bags": layout["bags"], "keep": keep}
    request = replace(request_of(inherited | given), **expectations(layout), in_blocks=True)
    keep, labels = request.keep, None
    if names:
        labels = GivenLabels(
            names, layout["label_columns"], layout["features"], request_of(options)
        )
        request = replace(request, keep=(*keep, *labels.columns))
    # Plain lines of text have no mark of their format.
    fallback = layout["format"] if layout["format"] in ("fasttext", "tsv") else "csv"
    request = replace(request, format=reader_for(path, request.format, fallback).name)
    encoding = layout["encoding"]
    if "encoding" not in given and request.format == layout["format"] and encoding != "utf-8":
        # Most encodings take any bytes, so a wrong one would garble the text with no error.
        warn(f"{path}: read as {encoding}, like the training file; if it is not, give --encoding")
        request = replace(request, encoding=encoding)
    categories = {
        column: tuple(layout["categories"][name])
        for column, name in enumerate(layout["features"])
        if name in layout["categories"]
    }
    filled: Counter[int] = Counter()
    unseen: Counter[int] = Counter()
    mark = None
    for table in read_blocks(path, request):
        features = later_features(replace(table, mark=table.mark or mark), layout)
        layout = layout | {"day_first": features.day_first}
        mark, before = features.mark, _present_counts(features)
        features = features.renumbered(categories)
        filled.update(before)
        unseen.update(before - _present_counts(features))
        known = labels.read(table) if labels else None
        yield from _in_small_blocks(features, table.verbatim(keep), known, layout["sparse"])
    for column, count in unseen.items():
        (warn if count == filled[column] else say)(
            f"{path}, column '{layout['features'][column]}': {count:,} of {filled[column]:,} "
            "values were not seen in training, and count as missing"
        )


def _present_counts(features: Features) -> Counter[int]:
    missing = (features.values != features.values).sum(axis=0) if features.categories else ()
    return Counter({i: features.values.shape[0] - int(missing[i]) for i in features.categories})


def _in_small_blocks(
    features: Features, kept: dict[str, list[Any]], known: FloatMatrix | None, is_sparse: bool
) -> Iterator[Block]:
    size = block_rows(1 if is_sparse else len(features.names))
    for start in range(0, features.values.shape[0], size):
        rows = slice(start, start + size)
        values = features.values[rows]
        if is_sparse and isinstance(values, np.ndarray):
            values = sparse.csr_array(values)
        texts = {column: cells[rows] for column, cells in features.texts.items()}
        piece = replace(features, values=values if is_sparse else dense(values), texts=texts)
        own = {name: cells[rows] for name, cells in kept.items()}
        yield piece.matrix(), own, None if known is None else known[rows]
