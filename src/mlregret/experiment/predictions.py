"""What a fit leaves behind: enough to decode and score any loss without refitting."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from posixpath import basename, dirname
from typing import Any

import numpy as np

from mlregret.storage.archives import read_arrays, write_archive
from mlregret.storage.atomic import StrPath


@dataclass(frozen=True)
class FoldOutput:
    repeat: int
    fold: int
    rows: np.ndarray  #: the test rows' numbers in the data set, from 0
    truth: np.ndarray
    predicted: np.ndarray
    marginals: np.ndarray | None = None
    label_sets: np.ndarray | None = None
    frequencies: np.ndarray | None = None  #: of the label sets in training
    #: Rows by label sets. With `indices` and `indptr`, the values of that matrix in CSR form.
    probabilities: np.ndarray | None = None
    indices: np.ndarray | None = None
    indptr: np.ndarray | None = None


def write_predictions(path: StrPath, about: dict[str, Any], outputs: Iterable[FoldOutput]) -> None:
    arrays = (
        (f"repeat{output.repeat}/fold{output.fold}/{name}", value)
        for output in outputs
        for name, value in vars(output).items()
        if isinstance(value, np.ndarray)
    )
    write_archive(path, about, arrays)


def read_predictions(paths: Iterable[StrPath]) -> Iterator[FoldOutput]:
    """One fold at a time, in the order of writing."""
    for path in paths:
        for folder, members in groupby(read_arrays(path), lambda member: dirname(member[0])):
            repeat, fold = map(int, re.findall(r"\d+", folder))
            yield FoldOutput(repeat, fold, **{basename(name): array for name, array in members})
