"""Reading multi-label LIBSVM, with or without the Extreme Classification repository's counts."""

import io
import re
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlregret.core.messages import warn
from mlregret.data.readers.reader import Reader, block_rows
from mlregret.data.request import Request
from mlregret.data.table import Column, Table, number_text
from mlregret.data.text_file import START_BYTES, TextFile

#: A first line that counts the rows, the features and the labels.
_COUNTS = re.compile(r"(?P<rows>\d+)\s+(?P<features>\d+)\s+\d+")
#: 3,17 1:0.5 42:1e-3, where the labels and the features may each be absent.
_ROW = re.compile(rb"(?:[-+\d]++(?:, ?[-+\d]++)*+(?!:))?(?:\s*+\d++:[-+.\deE]++)*+")
_MOST_FEATURES = 3_000_000
#: Past this many features, a file with few values gets only the features that it uses.
_MANY_FEATURES = 100_000


class _Part(NamedTuple):
    """Some of a file's rows."""

    X: Any  #: CSR, with each feature in the column of its number in the file
    tags: list[tuple[str, ...]]
    lines: list[int]


def _recognises(start: bytes) -> bool:
    rows = [line.partition(b"#")[0].strip() for line in start.splitlines()[:20]]
    if len(start) >= START_BYTES:  # the last may be cut off
        rows = rows[:-1]
    if rows and _COUNTS.fullmatch(rows[0].decode("latin-1")):
        rows = rows[1:]
    return any(b":" in row for row in rows) and all(map(_ROW.fullmatch, rows))


def _read(path: Path, request: Request) -> Iterator[Table]:
    file = request.text_file(path)
    lines = ((number, line.partition("#")[0]) for number, line in enumerate(file.lines(), 1))
    first = next(((number, line) for number, line in lines if line.strip()), None)
    if first is None:
        return
    first_number, first_line = first
    counts = _COUNTS.fullmatch(first_line.strip())
    file.check_rows(header_lines=first_number if counts else 0)
    if counts:  # then a line of one space is a row, with neither labels nor features
        rows = ((number, line) for number, line in lines if line.strip("\n"))
    else:
        rows = ((number, line) for number, line in chain([first], lines) if line.strip())

    parts = []
    total = 0
    lowest = _MOST_FEATURES
    highest = 0
    while block := list(islice(rows, block_rows(columns=200))):
        parts.append(_parsed(file, block))
        total += len(block)
        if request.in_blocks:
            used = parts[-1].X.indices
            lowest = used.min(initial=lowest)
            highest = used.max(initial=highest)
            yield _table(file, parts, counted_features=0)
    if counts and total != int(counts["rows"]):
        raise file.error(
            f"line {first_number} counts {counts['rows']} rows, but {total} follow; is it cut off?"
        )
    if parts:
        yield _table(file, parts, counted_features=int(counts["features"]) if counts else 0)
    if request.in_blocks and request.features:
        _warn_of_shift(path, request.features, lowest, highest)


def _warn_of_shift(path: Path, features: tuple[str, ...], lowest: int, highest: int) -> None:
    """Warn if the file seems to count its features from 0 and the model from 1, or the reverse."""
    if features[0] == "x0":
        model_start = 0
        is_shifted = lowest > 0 and features[-1] == f"x{highest - 1}"
    else:
        model_start = 1
        is_shifted = lowest == 0
    if is_shifted:
        warn(
            f"{path}: its features seem to be numbered from {1 - model_start}, and the model's "
            f"from {model_start}. If so, the predictions are wrong; save both files the same way"
        )


def _parsed(file: TextFile, block: list[tuple[int, str]]) -> _Part:
    from scipy import sparse
    from sklearn.datasets import load_svmlight_file

    lines = [number for number, _ in block]
    # scikit-learn takes no spare commas, and would skip a row with neither labels nor features.
    rows = (re.sub(",[, ]+", ",", line).strip().strip(",") or "1:0" for _, line in block)
    try:
        content = io.BytesIO("\n".join(rows).encode())
        X, labels = load_svmlight_file(content, multilabel=True, zero_based=True)
    except (ValueError, OverflowError) as error:
        if len(block) == 1:
            raise file.error(
                f"expected label numbers, then number:value ({error})", lines[0]
            ) from error
        # Its error names no line, so halve the block until one is left.
        middle = len(block) // 2
        _parsed(file, block[:middle])
        _parsed(file, block[middle:])
        raise
    if X.shape[1] > _MOST_FEATURES:
        raise file.error(f"its feature numbers pass {_MOST_FEATURES:,}; number them from 1")
    tags = [tuple(sys.intern(number_text(number)) for number in row) for row in labels]
    indices = X.indices.astype(np.int32)
    starts = X.indptr.astype(np.int32)
    return _Part(sparse.csr_array((X.data, indices, starts), X.shape), tags, lines)


def _table(file: TextFile, parts: list[_Part], counted_features: int) -> Table:
    """Join the parts into one table, and empty `parts` to free their memory.

    Features keep their numbers as names, so that files agree whether they count from 0 or 1.
    """
    from scipy import sparse

    widest = max(part.X.shape[1] for part in parts)
    width = max(widest, min(counted_features, _MOST_FEATURES))
    tags = [row for part in parts for row in part.tags]
    lines = np.concatenate([part.lines for part in parts])
    for part in parts:
        part.X.resize(part.X.shape[0], width)
    X = sparse.vstack([part.X for part in parts], format="csr")
    parts.clear()
    if width > max(_MANY_FEATURES, 10 * X.nnz):
        numbers, X.indices[:] = np.unique(X.indices, return_inverse=True)
    else:
        counts_from_zero = (X.indices == 0).any() or width in (counted_features, 1)
        first = 0 if counts_from_zero else 1
        numbers = np.arange(first, width)
        X.indices -= first
    X = sparse.csr_array((X.data, X.indices, X.indptr), (len(lines), len(numbers)))
    X.eliminate_zeros()
    columns = [Column(f"x{number}") for number in numbers.tolist()]
    return Table(file.path, columns, X, lines, own_tags=tags, open_ended=True)


READER = Reader(
    name="libsvm",
    suffixes=(".svm", ".libsvm", ".svmlight"),
    read=_read,
    recognises=_recognises,
    names_labels=True,
)
