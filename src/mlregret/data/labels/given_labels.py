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

    def __init__(
        self, names: list[str], label_columns: list[str], features: list[str], request: Request
    ) -> None:
        self.names = names
        self.request = request
        self.strangers = set[str]()
        self.trained_on = label_columns
        self.features = set(features)
        are_tags = None in matches(label_columns, names)
        self.tag_columns = list(request.tag_names) or (label_columns if are_tags else [])
        #: The columns that a reader must leave as text.
        self.columns = (*self.tag_columns, *(name for name in names if name not in self.features))

    def read(self, table: Table) -> FloatMatrix:
        """Return the rows by labels, with NaN where a label is open."""
        tags = [i for i in matches(table.names, self.tag_columns) if i is not None]
        # Label columns that --label-names renamed look like columns of tags, but for their cells.
        are_renamed = len(self.trained_on) == len(self.names) and all(
            None not in label_values(table.cells(i)[0], "unknown", self.request.unknown)
            for i in tags
        )
        if table.own_tags is not None or (tags and not are_renamed):
            return self._from_tags(table, [table.names[i] for i in tags])
        places = matches(table.names, self.trained_on if tags else self.names)
        found = {
            label: i
            for label, i in enumerate(places)
            if i is not None and table.names[i] not in self.features
        }
        known = np.full((len(table.lines), len(self.names)), np.nan)
        blank = self.request.blank or "unknown"
        unknown = self.request.unknown
        known[:, list(found)] = label_matrix(table, list(found.values()), blank, unknown)
        return known

    def _from_tags(self, table: Table, columns: list[str]) -> FloatMatrix:
        form = self.request.tag_format
        unknown = self.request.unknown
        tagged = read_tags(table, columns, form, self.names, blank="unknown", unknown=unknown)
        tags = sorted(tagged.vocabulary())
        label = dict(zip(tags, matches(self.names, tags), strict=True))
        if new := [tag for tag in tags if label[tag] is None and tag not in self.strangers]:
            warn(f"{table.path}: the tag {listing(new)} is not among the labels, and is left out")
            self.strangers.update(new)
        known = np.full((len(tagged.cells), len(self.names)), np.nan)
        for row, cell in zip(known, tagged.cells, strict=True):
            for tag, value in cell:
                if label[tag] is not None:
                    row[label[tag]] = value
        return known[tagged.codes]
