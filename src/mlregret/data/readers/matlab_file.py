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

#: A variable's name around its main word, as in train_data, Xtest or Y_val.
_VARIABLE = r"(?i)(\w+_|train|test)?({})(_?(train|val|valid|test))?"
_DATA = re.compile(_VARIABLE.format("data|x|features"))
_TARGET = re.compile(_VARIABLE.format("targets?|y|labels?"))


def _read(path: Path, request: Request) -> Iterator[Table]:
    from scipy import sparse

    parts = [(X, _by_rows(path, Y, X.shape[0])) for X, Y in _matrices(path, request)]
    widths = {(X.shape[1], Y.shape[1]) for X, Y in parts}
    if len(widths) > 1:
        raise InputError(f"{path}: its training and test data differ in their features or labels")
    [(width, label_count)] = widths
    if request.namings:
        unlabelled = request.namings[1]  # the training file's columns, without its labels
        if width != len(unlabelled):
            raise InputError(f"{path}: {width} features, but {len(unlabelled)} in training")
    features = [f"x{number}" for number in range(1, width + 1)]
    labels = [str(number) for number in range(1, label_count + 1)]
    if any(sparse.issparse(X) for X, _ in parts):
        blocks = [[sparse.csr_array(X), sparse.csr_array(Y)] for X, Y in parts]
        values = sparse.block_array(blocks, format="csr", dtype=float)
    else:
        values = np.block([[X, Y] for X, Y in parts]).astype(float, copy=False)
    columns = list(map(Column, features + labels))
    lines = np.arange(values.shape[0]) + 1
    yield Table(path, columns, values, lines, own_labels=labels.copy)


def _by_rows(path: Path, Y: LabelMatrix, rows: int) -> LabelMatrix:
    """Turn the target so that it has a row for each instance."""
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
    """Load the data and the target of each split."""
    from scipy.io import loadmat, whosmat

    if first_bytes(path).startswith(b"MATLAB 7.3"):
        raise InputError(f"{path}: version 7.3 cannot be read; in MATLAB, save it with '-v7'")
    with refusing_damage(path, "MATLAB"):
        request.limits.check_size(path.stat().st_size, path)
        variables = whosmat(path)
        names = [name for name, _, _ in variables]
        data_names, target_names = _chosen_variables(
            path, names, needs_targets=not request.in_blocks
        )
        for name, shape, kind in variables:
            if name in target_names or (name in data_names and kind != "sparse"):
                request.limits.check_dense(shape[0], math.prod(shape[1:]), str(path), "Use fewer")
        content = loadmat(path, variable_names=data_names + target_names, spmatrix=False)
    for name in data_names + target_names:
        if content[name].ndim != 2 or content[name].dtype.kind not in "biuf":
            raise InputError(f"{path}: '{name}' is not a matrix of real numbers")
    if len(data_names) > 1:
        say(f"{path}: the rows of {listing(data_names)} are read as one data set, in that order")
    data = [content[name] for name in data_names]
    if not target_names:
        return [(X, np.empty((0, X.shape[0]))) for X in data]
    targets = [dense(content[name]) for name in target_names]
    return list(zip(data, targets, strict=True))


def _chosen_variables(
    path: Path, names: list[str], needs_targets: bool
) -> tuple[list[str], list[str]]:
    """Name the matrices of data and those of their targets, with the training rows first."""
    names = sorted(names, key=_split_of)
    data_names = list(filter(_DATA.fullmatch, names))
    target_names = list(filter(_TARGET.fullmatch, names))
    splits = list(map(_split_of, data_names))
    target_splits = list(map(_split_of, target_names))
    is_one_for_each_split = len(splits) > 1 and all(splits) and len(set(splits)) == len(splits)
    has_data = len(splits) == 1 or is_one_for_each_split
    is_paired = splits == target_splits or len(splits) == len(target_splits) == 1
    may_be_unpaired = not needs_targets and not target_names
    if not has_data or not (is_paired or may_be_unpaired):
        raise InputError(
            f"{path}: expected one matrix 'data' and one 'target', or such a pair for training "
            f"and for testing, not {listing(names)}"
        )
    return data_names, target_names


READER = Reader(
    name="matlab",
    suffixes=(".mat",),
    read=_read,
    recognises=re.compile(rb"MATLAB \d\.\d MAT").match,
    names_labels=True,
)
