"""Reading rows to predict for, the way that the training file was read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.messages import say, warn
from mlregret.core.sparsity import dense
from mlregret.data.features import Features, known_features
from mlregret.data.layout import expectations
from mlregret.data.readers import read_blocks, reader_for
from mlregret.data.readers.reader import block_rows
from mlregret.data.request import request_of
from mlregret.storage.atomic import StrPath

#: The options that say how a file was saved. The layout settles what its columns are.
_OVERRIDING = ("header", "format", "decimal", "encoding", "bags", "limits")


def read_new_rows(
    path: StrPath, layout: dict[str, Any], keep: Sequence[str] | str = (), **options: Any
) -> Iterator[tuple[Any, dict[str, list[str]]]]:
    """Blocks of features as in the `Dataset` that had `layout`, each with its `keep` columns.

    The file may be saved in another way than the training file, and may lack the labels. Of the
    options of `load_dataset`, those that are not None and say how it was saved are used.
    """
    path = Path(path)
    given = {key: options[key] for key in _OVERRIDING if options.get(key) is not None}
    inherited = {"header": layout["header"], "bags": layout["bags"], "keep": keep}
    request = replace(request_of(inherited | given), **expectations(layout), in_blocks=True)
    # Plain lines of text have no mark of their format.
    plain = layout["format"] if layout["format"] in ("fasttext", "tsv") else "csv"
    request = replace(request, format=reader_for(path, request.format, plain).name)
    encoding = layout["encoding"]
    if (
        "encoding" not in given
        and request.format == layout["format"]
        and encoding != request.encoding
    ):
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
        features = known_features(replace(table, mark=table.mark or mark), layout)
        mark, before = features.mark, _filled(features)
        features = features.renumbered(categories)
        filled.update(before)
        unseen.update(before - _filled(features))
        yield from _pieces(features, table.verbatim(request.keep), layout["sparse"])
    for column, count in unseen.items():
        (warn if count == filled[column] else say)(
            f"{path}, column '{layout['features'][column]}': {count:,} of {filled[column]:,} "
            "values were not seen in training, and count as missing"
        )


def _filled(features: Features) -> Counter[int]:
    missing = (features.values != features.values).sum(axis=0) if features.categories else ()
    return Counter({i: features.values.shape[0] - int(missing[i]) for i in features.categories})


def _pieces(
    features: Features, kept: dict[str, list[str]], is_sparse: bool
) -> Iterator[tuple[Any, dict[str, list[str]]]]:
    size = block_rows(1 if is_sparse else len(features.names))
    for start in range(0, features.values.shape[0], size):
        rows = slice(start, start + size)
        values = features.values[rows]
        if is_sparse and isinstance(values, np.ndarray):
            from scipy import sparse

            values = sparse.csr_array(values)
        texts = {column: cells[rows] for column, cells in features.texts.items()}
        piece = replace(features, values=values if is_sparse else dense(values), texts=texts)
        yield piece.matrix(), {name: cells[rows] for name, cells in kept.items()}
