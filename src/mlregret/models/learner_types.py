"""The table of learners whose cost is known, for forecasts and for checking the size of data."""

from collections.abc import Callable
from typing import NamedTuple


class FoldSize(NamedTuple):
    """The size of one fold, from which its time is forecast."""

    rows: int  #: to train on
    test_rows: int
    values: float  #: the non-zero features of all training rows
    labels: int
    label_sets: int


class LearnerType(NamedTuple):
    """What a learner costs to fit."""

    #: The CPU seconds for two classes.
    binary: Callable[[FoldSize], float] = lambda n: 0.01 + 1e-7 * n.values
    #: The same for one class per label set, where that is not a third of `binary` per class.
    multiclass: Callable[[FoldSize], float] | None = None
    one_vs_one: bool = False  #: whether it fits every pair of classes


def _svm(n: FoldSize) -> float:
    return (7e-9 * n.rows**2 if n.rows <= 6000 else 1e-5 * n.rows) + 6e-8 * n.values


def _pairwise_svm(n: FoldSize) -> float:
    return 2.5e-8 * (n.rows + n.test_rows) * n.label_sets**2 + 3e-8 * n.rows**2 + 5 * _svm(n)


#: By the name of the class. Any other learner counts as `LearnerType()`.
LEARNER_TYPES = {
    "MLRules": LearnerType(lambda n: 4e-7 * n.values + 3e-5 * n.rows),
    "LinearSVM": LearnerType(_svm),
    "PairwiseSVM": LearnerType(_svm, _pairwise_svm, one_vs_one=True),
    **dict.fromkeys(["SVC", "NuSVC", "OneVsOneClassifier"], LearnerType(one_vs_one=True)),
}
