"""The labels of a data set, from the label columns or the tags of each of its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.arrays import IntVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.labels.label_columns import label_matrix
from mlregret.data.labels.rule_files import hierarchy_rules, read_rules, rules_among
from mlregret.data.labels.tags import NO_HABITS, Habits, Tagged, read_tags, tag_matrix
from mlregret.data.names import folded, listing
from mlregret.data.request import Request
from mlregret.data.table import Table
from mlregret.storage.atomic import StrPath

#: Rules as a rules file holds them, or None if there are none.
NamedRules = dict[str, Any] | None
_FEWEST_IN_A_BACKLOG = 20
#: In fewer rows, a label is often true in all of them by chance.
_FEWEST_ALWAYS_TRUE = 5


@dataclass(frozen=True)
class ReadLabels:
    """The labels of all the files' rows."""

    names: list[str]
    all_names: list[str]  #: with those that were left out as too rare, which rules may name
    Y: LabelMatrix  #: NaN where a label is unknown
    test_start: int | None  #: the first row of the test file, if there is one
    #: The name that each numbered tag or each column stands for, where the user listed names.
    renamed: dict[str, str]
    habits: Habits  #: of the first file's tags

    def rules(
        self,
        given: StrPath | Mapping[str, Any] | None,
        parents: Mapping[str, str],
        columns: list[str],
    ) -> tuple[NamedRules, NamedRules]:
        """Return the user's rules and those of the file's hierarchy."""
        own = self._among_names(read_rules(given)) if given else None
        of_file = None
        if parents:
            of_file = self._among_names(hierarchy_rules(parents, columns, self.all_names))
        return own, of_file

    def _among_names(self, rules: dict[str, Any]) -> NamedRules:
        return rules_among(rules, self.all_names, self.names) or None


def has_tags(table: Table, request: Request) -> bool:
    """Tell whether the labels come as lists of tags, and not as a column for each."""
    return bool(request.tags) or table.own_tags is not None


def read_labels(
    tables: list[Table], columns: list[str], request: Request, listed: list[str], has_test: bool
) -> ReadLabels:
    """Read the labels in these `columns`. `listed` has the user's names for numbered labels.

    With `has_test`, the last table holds test rows, which have no say in which labels are rare.
    """
    path = tables[0].path
    if has_tags(tables[0], request):
        tagged = _tags_of_each(tables, columns, request, listed)
        names, Y = tag_matrix(path, tagged, listed, request.min_count or 0, request.limits)
        written = sorted(set().union(*(file.vocabulary() for file in tagged)))
        all_names = listed or written
        renamed = _numbered_tags(written, listed)
        habits = tagged[0].habits
        last_rows = len(tagged[-1].codes)
    else:
        names = all_names = _column_names(path, columns, listed)
        request.limits.check_dense(len(tables[0].lines), len(names), f"{path}, labels", "Use fewer")
        Y = np.vstack([_from_columns(table, columns, request) for table in tables])
        renamed = {} if names == columns else dict(zip(columns, names, strict=True))
        habits = NO_HABITS
        last_rows = len(tables[-1].lines)

    test_start = len(Y) - last_rows if has_test else None
    counts = np.nansum(Y[:test_start], axis=0)
    if has_test and has_tags(tables[0], request):
        unseen = np.flatnonzero((Y[test_start:] == 1).any(axis=0) & (counts == 0))
        which = f": {listing([names[label] for label in unseen])}" if len(unseen) else ""
        say(f"{tables[-1].path}: {len(unseen):,} of its tags were never seen in training{which}")
    if request.min_count:
        names, Y = _without_rare_labels(path, names, Y, counts, request.min_count)
    _report_unknown(path, names, Y, test_start)
    _warn_of_constant(path, names, Y[:test_start])
    Y = np.ascontiguousarray(Y, dtype=float if np.isnan(Y).any() else int)
    return ReadLabels(names, all_names, Y, test_start, renamed, habits)


def is_backlog(layout: dict[str, Any], untagged_rows: int, rows: int) -> bool:
    """Tell whether most rows have an empty list of tags, and the user has not said why."""
    is_unexplained = layout.get("has_tags", False) and "blank" not in layout.get("options", {})
    return is_unexplained and rows >= _FEWEST_IN_A_BACKLOG and untagged_rows > rows / 2


def _numbered_tags(written: list[str], listed: list[str]) -> dict[str, str]:
    """Return the name of each number, if the tags were written as numbers for the listed names."""
    if not listed or set(written) <= set(listed):
        return {}
    first = 1 if max(map(int, written)) == len(listed) else 0
    return {str(number): name for number, name in enumerate(listed, first)}


def _tags_of_each(
    tables: list[Table], columns: list[str], request: Request, listed: list[str]
) -> list[Tagged]:
    """Read each table's tags. Those of the earlier ones help to tell how a later one is cut."""
    tagged: list[Tagged] = []
    known = set(listed)
    for table in tables:
        own = read_tags(
            table,
            columns,
            request.tag_format,
            known,
            item=request.item,
            blank=request.blank,
            unknown=request.unknown,
            habits=tagged[0].habits if tagged else NO_HABITS,
        )
        tagged.append(own)
        known |= own.vocabulary()
    return tagged


def _from_columns(table: Table, columns: list[str], request: Request) -> LabelMatrix:
    positions = table.positions(columns, "labels")
    return label_matrix(table, positions, request.blank, request.unknown)


def _column_names(path: Path, columns: list[str], listed: list[str]) -> list[str]:
    """Return the label columns' own names, unless the user has listed other ones for them."""
    if not listed or set(map(folded, listed)) == set(map(folded, columns)):
        return columns
    if len(listed) != len(columns):
        raise InputError(f"{path}: {len(columns)} labels, but {len(listed)} label names")
    return listed


def _without_rare_labels(
    path: Path, names: list[str], Y: LabelMatrix, counts: IntVector, fewest: int
) -> tuple[list[str], LabelMatrix]:
    common = np.flatnonzero(counts >= fewest)
    if not len(common):
        raise InputError(f"{path}: no label is on {fewest} rows or more; lower `min_count=`")
    if rare := len(names) - len(common):
        say(f"{path}: {rare:,} labels with fewer than {fewest} training rows are left out")
    return [names[label] for label in common], Y[:, common]


def _warn_of_constant(path: Path, names: list[str], Y: LabelMatrix) -> None:
    is_always_true = (Y == 1).any(axis=0) & ~(Y == 0).any(axis=0)
    if len(Y) >= _FEWEST_ALWAYS_TRUE and is_always_true.any():
        always = listing(list(compress(names, is_always_true)))
        where = " where it is known" if np.isnan(Y[:, is_always_true]).any() else ""
        warn(
            f"{path}: {always} is true in every row{where}, so a model cannot learn when it is "
            "false. Check that the labels are read as they were meant"
        )


def _report_unknown(path: Path, names: list[str], Y: LabelMatrix, test_start: int | None) -> None:
    unknown = np.isnan(Y)
    if unknown.any():
        say(f"{path}: {unknown.sum():,} labels in {unknown.any(axis=1).sum():,} rows are unknown")
    if never := [names[label] for label in np.flatnonzero(unknown[:test_start].all(axis=0))]:
        warn(f"{path}: {listing(never)} is known in no training row, so it cannot be learned")
