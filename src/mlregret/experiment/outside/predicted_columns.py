"""Which columns of a file are the prediction. `predict` writes the columns that it keeps first."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mlregret.data.table import Column, Table

#: What `predict` calls its output in JSON Lines.
JSON_COLUMNS = ("tags", "scores")


def predicted_columns(table: Table) -> Table:
    """Keep the last of `tags` and `scores`, or else drop the columns that describe a prediction."""
    for position, column in reversed(list(enumerate(table.columns))):
        if column.declared and column.problem:  # it holds lists or mappings
            if column.name == "tags":
                return table.only([position])
            if column.name == "scores" and (unpacked := _unpacked(table, position)):
                return unpacked
    added = set()
    for name in table.names:
        if re.fullmatch(r"set_\d+", name) and name.replace("set", "probability") in table.names:
            added |= {name, name.replace("set", "probability")}
        elif name == "decision" and {*table.cells(table.names.index(name))[0]} & {"auto", "review"}:
            added |= {name, "confidence"}
        elif name == "why" and np.isnan(table.column(table.names.index(name))).all():
            added.add(name)
    return table.only([i for i, name in enumerate(table.names) if name not in added])


def _unpacked(table: Table, position: int) -> Table | None:
    """Return a column for each key, if the cells are mappings from names to numbers."""
    with suppress(ValueError, TypeError):
        rows = [json.loads(text or "{}") for text in table.row_texts(position)]
        if all(isinstance(row, dict) for row in rows):
            names = dict.fromkeys(name for row in rows for name in row)
            values = np.array([[row.get(name) for name in names] for row in rows], dtype=float)
            return replace(table, columns=list(map(Column, names)), values=values)
    return None
