"""The labels that new rows already have, for `predict --given`."""

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.core.messages import warn
from mlregret.data.labels.label_columns import label_matrix, label_values
from mlregret.data.labels.tags import read_tags
from mlregret.data.names import listing, matches
from mlregret.data.request import Request
from mlregret.data.table import Table


class GivenLabels:
    """Reads a model's labels from the columns that training had, or from columns of their names."""

    names: list[str]  #: of the model's labels
    request: Request
    trained_on: list[str]  #: the columns that held the labels or tags in training
    features: set[str]  #: the model's, none of which is taken for a label of the same name
    tag_columns: list[str]  #: the columns that may list tags
    columns: tuple[str, ...]  #: those that a reader must leave as text
    strangers: set[str]  #: the tags that are no labels, and have been warned of

    def __init__(
        self, names: list[str], label_columns: list[str], features: list[str], request: Request
    ) -> None:
        self.names = names
        self.request = request
        self.trained_on = label_columns
        self.features = set(features)
        were_tags = None in matches(label_columns, names)
        self.tag_columns = list(request.tag_names) or (label_columns if were_tags else [])
        own_columns = [name for name in names if name not in self.features]
        self.columns = (*self.tag_columns, *own_columns)
        self.strangers = set()

    def read(self, table: Table) -> FloatMatrix:
        """Return the rows by labels, with NaN where a label is open."""
        found = matches(table.names, self.tag_columns)
        tag_positions = [position for position in found if position is not None]
        are_renamed = self._are_renamed_labels(table, tag_positions)
        if table.own_tags is not None or (tag_positions and not are_renamed):
            return self._from_tags(table, [table.names[position] for position in tag_positions])
        return self._from_columns(table, self.trained_on if tag_positions else self.names)

    def _are_renamed_labels(self, table: Table, positions: list[int]) -> bool:
        """Tell label columns that `label_names` renamed from columns of tags, by their cells."""
        if len(self.trained_on) != len(self.names):
            return False
        for position in positions:
            texts, _ = table.cells(position)
            if None in label_values(texts, blank="unknown", unknown=self.request.unknown):
                return False
        return True

    def _from_columns(self, table: Table, columns: list[str]) -> FloatMatrix:
        """Read those that the table has of the `columns`, which are one for each label."""
        position_of = {
            label: position
            for label, position in enumerate(matches(table.names, columns))
            if position is not None and table.names[position] not in self.features
        }
        known = np.full((len(table.lines), len(self.names)), np.nan)
        known[:, list(position_of)] = label_matrix(
            table,
            list(position_of.values()),
            blank=self.request.blank or "unknown",
            unknown=self.request.unknown,
        )
        return known

    def _from_tags(self, table: Table, columns: list[str]) -> FloatMatrix:
        tagged = read_tags(
            table,
            columns,
            tag_format=self.request.tag_format,
            known=self.names,
            blank="unknown",
            unknown=self.request.unknown,
        )
        tags = sorted(tagged.vocabulary())
        label_of = dict(zip(tags, matches(self.names, tags), strict=True))
        if new := [tag for tag in tags if label_of[tag] is None and tag not in self.strangers]:
            warn(f"{table.path}: the tag {listing(new)} is not among the labels, and is left out")
            self.strangers.update(new)
        by_cell = np.full((len(tagged.cells), len(self.names)), np.nan)
        for known, cell in zip(by_cell, tagged.cells, strict=True):
            for tag, value in cell:
                if label_of[tag] is not None:
                    known[label_of[tag]] = value
        return by_cell[tagged.codes]
