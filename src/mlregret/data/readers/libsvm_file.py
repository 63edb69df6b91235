"""Reading multi-label LIBSVM, with or without the Extreme Classification repository's counts."""

import io
import re
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.messages import warn
from mlregret.data.readers.reader import Reader, block_rows
from mlregret.data.request import Request
from mlregret.data.table import Column, Table, number_text
from mlregret.data.text_file import TextFile

_COUNTS = re.compile(r"(\d+)\s+(\d+)\s+\d+")
_ROW = re.compile(rb"(?:[-+\d]++(?:, ?[-+\d]++)*+(?!:))?(?:\s*+\d++:[-+.\deE]++)*+")
_MOST_FEATURES = 3_000_000
#: Past this many features, a file with few values gets only the features that it uses.
_MANY_FEATURES = 100_000
#: Some rows' features, tags and lines.
_Part = tuple[Any, list[tuple[str, ...]], list[int]]


def _recognises(start: bytes) -> bool:
    lines = [line.partition(b"#")[0].strip() for line in start.splitlines()[:20]]
    lines = lines[:-1] if len(start) >= 2**16 else lines
    rows = lines[1:] if lines and _COUNTS.fullmatch(lines[0].decode("latin-1")) else lines
    return any(b":" in row for row in rows) and all(map(_ROW.fullmatch, rows))


def _read(path: Path, request: Request) -> Iterator[Table]:
    file = request.text_file(path)
    # A line of one space is a row with neither labels nor features, if the counts line says so.
    numbered = ((n, line.partition("#")[0]) for n, line in enumerate(file.lines(), 1))
    first = next(((n, line) for n, line in numbered if line.strip()), None)
    if first is None:
        return
    counts = _COUNTS.fullmatch(first[1].strip())
    file.check_rows(header_lines=first[0] if counts else 0)
    rest = chain([] if counts else [first], numbered)
    rows = ((n, line) for n, line in rest if line.strip() or (counts and line.strip("\n")))
    parts = []
    total = 0
    lowest = _MOST_FEATURES
    highest = 0
    while block := list(islice(rows, block_rows(200))):
        parts.append(_parsed(file, block))
        if request.in_blocks:
            used = parts[-1][0].indices
            lowest = used.min(initial=lowest)
            highest = used.max(initial=highest)
        total += len(block)
        if request.in_blocks:
            yield _table(file, parts, 0)
    if counts and total != int(counts[1]):
        raise file.error(
            f"line {first[0]} counts {counts[1]} rows, but {total} follow; is it cut off?"
        )
    if parts:
        yield _table(file, parts, int(counts[2]) if counts else 0)
    if request.in_blocks and request.features:
        _warn_of_shift(path, request.features, lowest, highest)


def _warn_of_shift(path: Path, features: tuple[str, ...], lowest: int, highest: int) -> None:
    """Warn if the file seems to count its features from 0 and the model from 1, or the reverse."""
    from_zero = features[0] == "x0"
    is_one_up = lowest > 0 and features[-1] == f"x{highest - 1}"
    if is_one_up if from_zero else lowest == 0:
        warn(
            f"{path}: its features seem to be numbered from {int(from_zero)}, and the model's from "
            f"{int(not from_zero)}. If so, the predictions are wrong; save both files the same way"
        )


def _parsed(file: TextFile, block: list[tuple[int, str]]) -> _Part:
    from scipy import sparse
    from sklearn.datasets import load_svmlight_file

    # scikit-learn would skip a row with neither labels nor features.
    rows = (re.sub(",[, ]+", ",", line).strip().strip(",") or "1:0" for _, line in block)
    try:
        content = io.BytesIO("\n".join(rows).encode())
        X, labels = load_svmlight_file(content, multilabel=True, zero_based=True)
    except (ValueError, OverflowError) as error:
        if len(block) == 1:
            raise file.error(
                f"expected label numbers, then number:value ({error})", block[0][0]
            ) from error
        _parsed(file, block[: len(block) // 2])
        _parsed(file, block[len(block) // 2 :])
        raise
    if X.shape[1] > _MOST_FEATURES:
        raise file.error(f"its feature numbers pass {_MOST_FEATURES:,}; number them from 1")
    tags = [tuple(sys.intern(number_text(number)) for number in row) for row in labels]
    arrays = X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return sparse.csr_array(arrays, X.shape), tags, [number for number, _ in block]


def _table(file: TextFile, parts: list[_Part], count: int) -> Table:
    """Join the parts into one table, and empty `parts` to free their memory.

    Features keep their numbers as names, so that files agree whether they count from 0 or 1.
    """
    from scipy import sparse

    width = max(min(count, _MOST_FEATURES), *(part[0].shape[1] for part in parts))
    tags = [row for part in parts for row in part[1]]
    lines = np.concatenate([part[2] for part in parts])
    for part in parts:
        part[0].resize(part[0].shape[0], width)
    X = sparse.vstack([parts.pop(0)[0] for _ in range(len(parts))], format="csr")
    if width > max(_MANY_FEATURES, 10 * X.nnz):
        numbers, X.indices[:] = np.unique(X.indices, return_inverse=True)
    else:
        first = 0 if (X.indices == 0).any() or width in (count, 1) else 1
        numbers = np.arange(first, width)
        X.indices -= first
    X = sparse.csr_array((X.data, X.indices, X.indptr), (len(lines), len(numbers)))
    X.eliminate_zeros()
    columns = [Column(f"x{number}") for number in numbers.tolist()]
    return Table(file.path, columns, X, lines, own_tags=tags, open_ended=True)


READER = Reader("libsvm", (".svm", ".libsvm", ".svmlight"), _read, _recognises, names_labels=True)
