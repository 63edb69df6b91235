"""Training and test sets, numbered from 1 through all folds of all repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mlregret.core.arrays import IntVector
from mlregret.core.seeds import derive_seed, repeat_seed, whole_file_seed
from mlregret.data.dataset import Dataset
from mlregret.data.sources.samples import read_samples
from mlregret.data.splitters import SPLITTERS
from mlregret.experiment.design import Design
from mlregret.experiment.prepared import TimeSplit, read_prepared, read_time_split
from mlregret.storage.atomic import StrPath


@dataclass(frozen=True)
class Split:
    """The training rows and the test rows of one fold."""

    repeat: int
    fold: int
    seed: int  #: for the learner
    train: Dataset
    test: Dataset
    test_rows: IntVector  #: their numbers in the data set, from 0


def read_splits(files: Sequence[StrPath], design: Design, shuffled: bool = True) -> Iterator[Split]:
    """Yield a job's splits, from one prepared data set or from a file of samples per repeat."""
    if design.problem:
        yield from _sample_splits(files, design, design.problem)
        return
    data, test_start = read_prepared(files[0])
    if time_split := read_time_split(files[0]):
        yield from _time_splits(data, time_split, design)
        return
    for repeat, folds in design.folds_by_repeat().items():
        yield from dataset_splits(
            data,
            folds=design.folds,
            seed=repeat_seed(design.seed, repeat),
            test_start=test_start,
            repeat=repeat,
            only=folds if design.folds > 1 else (),
            splitter=design.splitter,
            shuffled=shuffled,
        )


def _time_splits(data: Dataset, time_split: TimeSplit, design: Design) -> Iterator[Split]:
    """Yield the one split by time for each repeat, which changes only the learner's seed."""
    for repeat in design.folds_by_repeat():
        yield Split(
            repeat=repeat,
            fold=1,
            seed=whole_file_seed(repeat_seed(design.seed, repeat)),
            train=data.take(time_split.earlier),
            test=data.take(time_split.latest),
            test_rows=time_split.latest,
        )


def _sample_splits(files: Sequence[StrPath], design: Design, problem: str) -> Iterator[Split]:
    """Yield the splits of a synthetic problem, each of which is a pair of samples."""
    for position, (repeat, folds) in enumerate(design.folds_by_repeat().items()):
        seed = repeat_seed(design.seed, repeat)
        pairs = read_samples(files[position], problem, design.folds, design.instances)
        for fold in folds:
            train, test = pairs[fold - 1]
            yield Split(
                repeat=repeat,
                fold=fold,
                seed=derive_seed(seed, fold),
                train=train,
                test=test,
                test_rows=np.arange(design.instances),
            )


def dataset_splits(
    data: Dataset,
    folds: int,
    seed: int,
    test_start: int | None = None,
    repeat: int = 1,
    only: Sequence[int] = (),
    splitter: str = "random",
    shuffled: bool = True,
) -> Iterator[Split]:
    """Yield the folds. Unless `shuffled`, each has the row order and seed of `mlregret fit`."""
    if test_start is None:
        parts = SPLITTERS[splitter].split(data, folds, seed)
    else:
        parts = [(np.arange(test_start), np.arange(test_start, len(data.Y)))]
    for fold in only or range(1, len(parts) + 1):
        train, test = parts[fold - 1]
        learner_seed = derive_seed(seed, fold)
        if folds == 1 or not shuffled:
            train = np.sort(train)
            learner_seed = whole_file_seed(seed)
        yield Split(
            repeat=repeat,
            fold=fold,
            seed=learner_seed,
            train=data.take(train),
            test=data.take(test),
            test_rows=test,
        )
