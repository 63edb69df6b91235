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


def _read(path: Path, request: Request) -> Iterator[Table]:
    from scipy import sparse

    X, Y = _matrices(path, request)
    rows, width = X.shape
    features = [f"x{number}" for number in range(1, width + 1)]
    if request.namings and width != len(request.namings[1]):
        raise InputError(f"{path}: {width} features, but {len(request.namings[1])} in training")
    if rows not in Y.shape:
        raise InputError(f"{path}: the data have {rows} rows, but the target's shape is {Y.shape}")
    if Y.shape == (rows, rows):
        say(f"{path}: the target is square, and is read as having a row for each label")
    Y = Y.T if Y.shape[1] == rows else Y
    labels = [str(number) for number in range(1, Y.shape[1] + 1)]
    if sparse.issparse(X):
        values = sparse.hstack([sparse.csr_array(X), sparse.csr_array(Y)], "csr", float)
    else:
        values = np.hstack([X, Y], dtype=float)
    columns = list(map(Column, features + labels))
    yield Table(path, columns, values, np.arange(1, rows + 1), own_labels=labels.copy)


def _matrices(path: Path, request: Request) -> tuple[Matrix, LabelMatrix]:
    from scipy.io import loadmat, whosmat

    if first_bytes(path).startswith(b"MATLAB 7.3"):
        raise InputError(f"{path}: version 7.3 cannot be read; in MATLAB, save it with '-v7'")
    with refusing_damage(path, "MATLAB"):
        request.limits.check_size(path.stat().st_size, path)
        variables = whosmat(path)
        found = [
            [name for name, _, _ in variables if re.fullmatch(pattern, name, re.IGNORECASE)]
            for pattern in (r"(\w+_)?(data|x|features)", r"(\w+_)?(targets?|y|labels)")
        ]
        if len(found[0]) != 1 or len(found[1]) > 1 or not (found[1] or request.in_blocks):
            names = listing([name for name, _, _ in variables])
            raise InputError(f"{path}: expected one matrix 'data' and one 'target', not {names}")
        for name, shape, kind in variables:
            if name in found[1] or (name in found[0] and kind != "sparse"):
                request.limits.check_dense(shape[0], math.prod(shape[1:]), str(path), "Use fewer")
        content = loadmat(path, variable_names=found[0] + found[1])
    for name in found[0] + found[1]:
        if content[name].ndim != 2 or content[name].dtype.kind not in "biuf":
            raise InputError(f"{path}: '{name}' is not a matrix of real numbers")
    X = content[found[0][0]]
    return X, dense(content[found[1][0]]) if found[1] else np.empty((0, X.shape[0]))


READER = Reader(
    "matlab",
    (".mat",),
    _read,
    re.compile(rb"MATLAB \d\.\d MAT").match,
    names_labels=True,
)
