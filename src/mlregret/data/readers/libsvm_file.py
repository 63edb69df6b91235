"""Reading multi-label LIBSVM, with or without the Extreme Classification repository's counts."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.data.readers.reader import Reader, block_rows
from mlregret.data.request import Request
from mlregret.data.table import Column, Table, written
from mlregret.data.text_file import TextFile

_COUNTS = re.compile(r"(\d+)\s+(\d+)\s+\d+")
_ROW = re.compile(rb"(?:[-+\d]++(?:, ?[-+\d]++)*+(?!:))?(?:\s*+\d++:[-+.\deE]++)*+")
_MOST_FEATURES = 5_000_000


def _recognises(start: bytes) -> bool:
    lines = [line.partition(b"#")[0].strip() for line in start.splitlines()[:20]]
    lines = lines[:-1] if len(start) >= 2**16 else lines
    rows = lines[1:] if lines and _COUNTS.fullmatch(lines[0].decode("latin-1")) else lines
    return any(b":" in row for row in rows) and all(map(_ROW.fullmatch, rows))


def _read(path: Path, request: Request) -> Iterator[Table]:
    from scipy import sparse

    file = request.text_file(path)
    # A line of one space is a row with neither labels nor features, if the counts line says so.
    numbered = ((n, line.partition("#")[0]) for n, line in enumerate(file.lines(), 1))
    first = next(((n, line) for n, line in numbered if line.strip()), None)
    if first is None:
        return
    counts = _COUNTS.fullmatch(first[1].strip())
    rows = chain([] if counts else [first], numbered)
    rows = ((n, line) for n, line in rows if line.strip() or (counts and line.strip("\n")))
    parts, total = [], 0
    while block := list(islice(rows, block_rows(200))):
        parts.append(_parsed(file, block))
        total += len(block)
        if request.in_blocks:
            yield _table(file, *parts.pop(), None)
    if counts and total != int(counts[1]):
        raise file.error(
            f"line {first[0]} counts {counts[1]} rows, but {total} follow; is it cut off?"
        )
    if parts:
        matrices, tags, lines = zip(*parts, strict=True)
        for matrix in matrices:
            matrix.resize(matrix.shape[0], max(other.shape[1] for other in matrices))
        X = sparse.vstack(matrices, format="csr")
        yield _table(file, X, list(chain(*tags)), list(chain(*lines)), counts and int(counts[2]))


def _parsed(file: TextFile, block: list[tuple[int, str]]) -> tuple[Any, list[list[str]], list[int]]:
    from scipy import sparse
    from sklearn.datasets import load_svmlight_file

    tags, rows = [], []
    for number, line in block:
        words = line.replace(", ", ",").split(maxsplit=1)
        labelled = words and ":" not in words[0]
        try:
            tags.append([written(float(t)) for t in words[0].split(",") if t] if labelled else [])
        except ValueError:
            raise file.error(f"{words[0][:40]!r} is not a list of label numbers", number) from None
        rows.append(" ".join(["0", *words[bool(labelled) :]]).rstrip())
    try:
        X = load_svmlight_file(io.BytesIO("\n".join(rows).encode()), zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        if len(block) == 1:
            raise file.error(
                f"expected labels, then number:value ({error})", block[0][0]
            ) from error
        _parsed(file, block[: len(block) // 2])
        _parsed(file, block[len(block) // 2 :])
        raise
    return sparse.csr_array(X), tags, [number for number, _ in block]


def _table(file: TextFile, X: Any, tags: list[list[str]], lines: list[int], count: Any) -> Table:
    """Features keep their numbers as names, so that files agree whether they count from 0 or 1."""
    width = max(X.shape[1], count or 0)
    if width > _MOST_FEATURES:
        raise file.error(f"its feature numbers pass {_MOST_FEATURES:,}; number them from 1")
    first = 0 if (X.indices == 0).any() or width in (count, 1) else 1
    X.resize(X.shape[0], width)
    X.eliminate_zeros()
    columns = [Column(f"x{number}") for number in range(first, width)]
    return Table(file.path, columns, X[:, first:], np.array(lines), own_tags=tags, open_ended=True)


READER = Reader("libsvm", (".svm", ".libsvm", ".svmlight"), _read, _recognises, names_labels=True)
