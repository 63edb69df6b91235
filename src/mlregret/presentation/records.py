"""The long tables that stand beside `scores/`, one record per row."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from mlregret.analysis.dependence import Dependence, WrongLoss, dependence, wrong_loss
from mlregret.analysis.differences import Best, Difference, all_best, all_differences
from mlregret.analysis.labels import LabelScore, label_scores
from mlregret.analysis.summary import Cell, summarise
from mlregret.experiment.scores import Scores
from mlregret.storage.atomic import StrPath
from mlregret.storage.spreadsheets import write_records

#: By the file's stem: the kind of its records, and those of one data set.
RECORDS: dict[str, tuple[type, Callable[[Scores], Iterable[Any]]]] = {
    "summary": (Cell, lambda scores: summarise([scores])),
    "best": (Best, all_best),
    "differences": (Difference, all_differences),
    "labels": (LabelScore, label_scores),
    "wrong_loss": (WrongLoss, wrong_loss),
    "dependence": (Dependence, dependence),
}


def write_all_records(paths: Mapping[str, StrPath], results: Sequence[Scores]) -> None:
    """Write the tables that `paths` names by their keys in RECORDS, each for all the data sets."""
    for name, path in paths.items():
        kind, records = RECORDS[name]
        write_records(path, (row for scores in results for row in records(scores)), kind)
