"""Training and test sets, numbered from 1 through all folds of all repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.seeds import derive_seed, repeat_seed
from mlregret.data.dataset import Dataset
from mlregret.data.folds import cross_validation
from mlregret.data.samples import read_samples
from mlregret.experiment.prepared import read_prepared
from mlregret.storage.atomic import StrPath


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    seed: int  #: for the learner
    train: Dataset
    test: Dataset
    test_rows: np.ndarray


def folds_by_repeat(first: int, last: int, folds: int) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for number in range(first - 1, last):
        found.setdefault(number // folds + 1, []).append(number % folds + 1)
    return found


def read_splits(files: Sequence[StrPath], design: dict[str, Any]) -> Iterator[Split]:
    """`files` is one prepared data set, or a synthetic problem's samples for each repeat."""
    wanted = folds_by_repeat(design["first"], design["last"], design["folds"])
    if "problem" not in design:
        data, test_start = read_prepared(files[0])
    for position, (repeat, folds) in enumerate(wanted.items()):
        seed = repeat_seed(design["seed"], repeat)
        if "problem" in design:
            pairs = read_samples(
                files[position], design["problem"], design["folds"], design["instances"]
            )
            for fold in folds:
                rows = np.arange(design["instances"])
                yield Split(repeat, fold, derive_seed(seed, fold), *pairs[fold - 1], rows)
        else:
            yield from dataset_splits(data, design["folds"], seed, test_start, repeat, folds)


def dataset_splits(
    data: Dataset,
    folds: int,
    seed: int,
    test_start: int | None = None,
    repeat: int = 1,
    only: Sequence[int] = (),
) -> Iterator[Split]:
    if test_start is None:
        parts = cross_validation(len(data.Y), folds, seed, data.groups)
    else:
        parts = [(np.arange(test_start), np.arange(test_start, len(data.Y)))]
    for fold in only or range(1, len(parts) + 1):
        train, test = parts[fold - 1]
        yield Split(
            repeat, fold, derive_seed(seed, fold), data._take(train), data._take(test), test
        )


def validation_split(split: Split) -> Split:
    """A third of the training rows in place of the test rows, which it never sees."""
    train, held = cross_validation(len(split.train.Y), 3, split.seed, split.train.groups)[0]
    if not len(train):
        raise InputError("too few training rows or groups to hold some out and search for alpha")
    parts = split.train._take(train), split.train._take(held)
    return replace(split, train=parts[0], test=parts[1], test_rows=held)
