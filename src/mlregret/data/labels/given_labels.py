"""The labels that new rows have, read as the training file's were."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlregret.core.arrays import BoolVector, FloatMatrix
from mlregret.core.messages import warn
from mlregret.data.items import first_rows
from mlregret.data.labels.label_columns import NOT_GIVEN, label_matrix, label_values
from mlregret.data.labels.tags import Habits, read_tags
from mlregret.data.names import listing, matches
from mlregret.data.request import Request, request_of
from mlregret.data.table import Table

_FORMS_OF_OBJECTS = ("mapping", "names", "choices", "nested", "key")


class TrueLabels(NamedTuple):
    """Some rows' labels, and the tags that they have besides."""

    Y: FloatMatrix  #: rows by the model's labels; NaN where one is unknown
    other_tags: Counter[str]  #: the number of rows with each tag that is none of the labels
    has_other_tag: BoolVector


class GivenLabels:
    """Reads a model's labels from the columns that training had, or from columns of their names."""

    names: list[str]  #: of the model's labels
    request: Request  #: the training file's options, under any that were given for this one
    trained_on: list[str]  #: the columns that held the labels or tags in training
    renamed: dict[str, str]  #: the label that each numbered tag or column stood for in training
    habits: Habits  #: of the training file's tags
    features: set[str]  #: the model's, none of which is taken for a label of the same name
    tag_columns: list[str]  #: the columns that may list tags
    columns: tuple[str, ...]  #: those that a reader must leave as text
    strangers: set[str]  #: the tags that are no labels, and have been warned of
    is_blank_unexplained: bool  #: only training said that a blank is no, and nobody has been told

    def __init__(self, names: list[str], layout: dict[str, Any], options: dict[str, Any]) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        self.names = names
        request = request_of(layout.get("options", {}) | given)
        self.request = replace(request, unknown=(*request.unknown, NOT_GIVEN))
        self.is_blank_unexplained = request.blank == "no" and "blank" not in given
        self.trained_on = layout["label_columns"]
        self.renamed = layout.get("renamed", {})
        self.habits = Habits(**layout.get("habits", {}))
        self.features = set(layout["features"])
        were_tags = layout.get("has_tags", None in matches(self.trained_on, names))
        self.tag_columns = list(self.request.tag_names) or (self.trained_on if were_tags else [])
        own_columns = [name for name in (*names, *self.trained_on) if name not in self.features]
        self.columns = (*self.tag_columns, *own_columns)
        self.strangers = set()

    def read(self, table: Table) -> FloatMatrix:
        """Return the labels that the rows have so far: NaN where one is open, as is any that a
        list of tags does not name."""
        tag_columns = self._tag_columns_of(table)
        if tag_columns is None:
            self._warn_of_blanks(table)
            return self._from_columns(table, blank=self.request.blank or "unknown")
        found = self._from_tags(
            table, tag_columns, replace(self.request, blank="unknown", item=None)
        )
        if new := sorted(found.other_tags.keys() - self.strangers):
            warn(f"{table.path}: the tag {listing(new)} is not among the labels, and is left out")
            self.strangers.update(new)
        return found.Y

    def read_truth(self, table: Table) -> TrueLabels:
        """Return each row's or item's true labels: a list of tags says no to all the others."""
        tag_columns = self._tag_columns_of(table)
        if tag_columns is not None:
            return self._from_tags(table, tag_columns, self.request, are_whole=True)
        Y = self._from_columns(first_rows(table, self.request), self.request.blank or "unknown")
        return TrueLabels(Y, Counter(), np.zeros(len(Y), bool))

    def _warn_of_blanks(self, table: Table) -> None:
        if not self.is_blank_unexplained:
            return
        if any("" in table.row_texts(i) for i in self._positions(table).values()):
            warn(
                f"{table.path}: a blank label is kept as no, as in training. To have it "
                "predicted, give `blank='unknown'`, or leave out its column"
            )
            self.is_blank_unexplained = False

    def _tag_columns_of(self, table: Table) -> list[str] | None:
        """Return the table's columns of tags, or None if its labels have a column each."""
        if table.own_tags is not None:
            return []
        found = [place for place in matches(table.names, self.tag_columns) if place is not None]
        if not found or self._are_renamed_labels(table, found):
            return None
        return [table.names[position] for position in found]

    def _are_renamed_labels(self, table: Table, positions: list[int]) -> bool:
        """Tell label columns that `label_names` renamed from columns of tags, by their cells."""
        if len(self.trained_on) != len(self.names):
            return False
        for position in positions:
            texts, _ = table.cells(position)
            if None in label_values(texts, blank="unknown", unknown=self.request.unknown):
                return False
        return True

    def _positions(self, table: Table) -> dict[int, int]:
        """Find the column of each label that has one, under its own name or its training name."""
        column_of = {name: column for column, name in self.renamed.items()}
        in_training = [column_of.get(name, name) for name in self.names]
        if not self.renamed and len(self.trained_on) == len(self.names):
            in_training = self.trained_on  # an older model has no `renamed`
        position_of = {}
        for columns in (in_training, self.names):
            for label, position in enumerate(matches(table.names, columns)):
                if position is not None and table.names[position] not in self.features:
                    position_of[label] = position
        return position_of

    def _from_columns(self, table: Table, blank: str) -> FloatMatrix:
        position_of = self._positions(table)
        known = np.full((len(table.lines), len(self.names)), np.nan)
        positions = list(position_of.values())
        known[:, list(position_of)] = label_matrix(table, positions, blank, self.request.unknown)
        return known

    def _from_tags(
        self, table: Table, columns: list[str], request: Request, are_whole: bool = False
    ) -> TrueLabels:
        # Lists that the format itself holds are lists, however the training file wrote its tags.
        are_nested = any(table.columns[table.names.index(name)].is_nested for name in columns)
        is_for_objects = (request.tag_format or "").partition("=")[0] in _FORMS_OF_OBJECTS
        tagged = read_tags(
            table,
            columns,
            tag_format=None if are_nested and not is_for_objects else request.tag_format,
            known=[*self.names, *self.renamed],
            item=request.item,
            blank=request.blank,
            unknown=request.unknown,
            habits=self.habits,
        )
        tags = sorted(tagged.vocabulary())
        places = matches(self.names, [self.renamed.get(tag, tag) for tag in tags])
        label_of = dict(zip(tags, places, strict=True))
        by_cell = np.full((len(tagged.cells), len(self.names)), np.nan)
        if are_whole:
            by_cell[~tagged.is_open] = 0
        others: list[set[str]] = []
        for known, cell in zip(by_cell, tagged.cells, strict=True):
            for tag, value in cell:
                if label_of[tag] is not None:
                    known[label_of[tag]] = value
            others.append({tag for tag, value in cell if label_of[tag] is None and value == 1})
        counts = Counter(
            self.renamed.get(tag, tag) for code in tagged.codes for tag in others[code]
        )
        has_other = np.array(list(map(bool, others)))
        return TrueLabels(by_cell[tagged.codes], counts, has_other[tagged.codes])
