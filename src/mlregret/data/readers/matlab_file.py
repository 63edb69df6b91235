"""Reading a MATLAB file: `data` has a row for each instance, and `target` usually a column."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mlregret.core.arrays import LabelMatrix, Matrix
from mlregret.core.errors import InputError
from mlregret.core.messages import say
from mlregret.core.sparsity import dense
from mlregret.data.names import listing
from mlregret.data.readers.reader import Reader, refusing_damage
from mlregret.data.request import Request
from mlregret.data.table import Column, Table
from mlregret.data.text_file import first_bytes

_VARIABLE = r"(?i)(\w+_|train|test)?({})(_?(train|val|valid|test))?"


def _read(path: Path, request: Request) -> Iterator[Table]:
    from scipy import sparse

    parts = [(X, _by_rows(path, Y, X.shape[0])) for X, Y in _matrices(path, request)]
    if len({(X.shape[1], Y.shape[1]) for X, Y in parts}) > 1:
        raise InputError(f"{path}: its training and test data differ in their features or labels")
    width = parts[0][0].shape[1]
    if request.namings and width != len(request.namings[1]):
        raise InputError(f"{path}: {width} features, but {len(request.namings[1])} in training")
    features = [f"x{number}" for number in range(1, width + 1)]
    labels = [str(number) for number in range(1, parts[0][1].shape[1] + 1)]
    if any(sparse.issparse(X) for X, _ in parts):
        blocks = [list(map(sparse.csr_array, part)) for part in parts]
        values = sparse.block_array(blocks, format="csr", dtype=float)
    else:
        values = np.block(list(map(list, parts))).astype(float, copy=False)
    columns = list(map(Column, features + labels))
    yield Table(path, columns, values, np.arange(values.shape[0]) + 1, own_labels=labels.copy)


def _by_rows(path: Path, Y: LabelMatrix, rows: int) -> LabelMatrix:
    if rows not in Y.shape:
        raise InputError(f"{path}: the data have {rows} rows, but the target's shape is {Y.shape}")
    if Y.shape == (rows, rows):
        say(f"{path}: the target is square, and is read as having a row for each label")
    return Y.T if Y.shape[1] == rows else Y


def _split_of(name: str) -> int:
    """Return 1, 2 or 3 for a variable of training, validation or test rows, and else 0."""
    splits = enumerate(("train", "val", "test"), 1)
    return next((number for number, word in splits if word in name.lower()), 0)


def _matrices(path: Path, request: Request) -> list[tuple[Matrix, LabelMatrix]]:
    from scipy.io import loadmat, whosmat

    if first_bytes(path).startswith(b"MATLAB 7.3"):
        raise InputError(f"{path}: version 7.3 cannot be read; in MATLAB, save it with '-v7'")
    with refusing_damage(path, "MATLAB"):
        request.limits.check_size(path.stat().st_size, path)
        variables = whosmat(path)
        names = sorted((name for name, _, _ in variables), key=_split_of)
        found = [
            [name for name in names if re.fullmatch(_VARIABLE.format(words), name)]
            for words in ("data|x|features", "targets?|y|labels?")
        ]
        splits, target_splits = (list(map(_split_of, kind)) for kind in found)
        is_whole = len(splits) == 1 or (all(splits) and len(set(splits)) == len(splits) > 1)
        is_paired = splits == target_splits or len(splits) == len(target_splits) == 1
        if not is_whole or not (is_paired or (request.in_blocks and not target_splits)):
            raise InputError(
                f"{path}: expected one matrix 'data' and one 'target', or such a pair for training "
                f"and for testing, not {listing(names)}"
            )
        for name, shape, kind in variables:
            if name in found[1] or (name in found[0] and kind != "sparse"):
                request.limits.check_dense(shape[0], math.prod(shape[1:]), str(path), "Use fewer")
        content = loadmat(path, variable_names=found[0] + found[1])
    for name in found[0] + found[1]:
        if content[name].ndim != 2 or content[name].dtype.kind not in "biuf":
            raise InputError(f"{path}: '{name}' is not a matrix of real numbers")
    if len(splits) > 1:
        say(f"{path}: the rows of {listing(found[0])} are read as one data set, in that order")
    data = [content[name] for name in found[0]]
    targets = [dense(content[name]) for name in found[1]]
    return list(zip(data, targets or [np.empty((0, X.shape[0])) for X in data], strict=True))


READER = Reader(
    "matlab",
    (".mat",),
    _read,
    re.compile(rb"MATLAB \d\.\d MAT").match,
    names_labels=True,
)
