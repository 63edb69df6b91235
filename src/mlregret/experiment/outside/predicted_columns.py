"""Which columns of a file are the prediction. `predict` writes the columns that it keeps first."""

import json
import re
from dataclasses import replace

import numpy as np

from mlregret.core.added_columns import PREFIX
from mlregret.data.table import Column, Table

#: What `predict` calls its output in JSON Lines.
JSON_COLUMNS = ("tags", "scores")


def predicted_columns(table: Table) -> Table:
    """Return the table without the columns that `predict` wrote beside the prediction itself."""
    if (from_json := _json_prediction(table)) is not None:
        return from_json
    remarks = _remark_columns(table)
    return table.only([i for i, name in enumerate(table.names) if name not in remarks])


def holds_json(column: Column) -> bool:
    """Say whether the cells are lists or mappings, which a reader declares but cannot convert."""
    return bool(column.declared and column.problem)


def _json_prediction(table: Table) -> Table | None:
    """Return the last `tags` or `scores` that holds JSON, as an earlier one may be the input's."""
    for position in reversed(range(len(table.columns))):
        column = table.columns[position]
        if not holds_json(column):
            continue
        if column.name == "tags":
            return table.only([position])
        if column.name == "scores" and (unpacked := _column_per_key(table, position)):
            return unpacked
    return None


def _column_per_key(table: Table, position: int) -> Table | None:
    """Return a column for each key, if the cells are mappings from names to numbers."""
    try:
        rows = [json.loads(text or "{}") for text in table.row_texts(position)]
        if not all(isinstance(row, dict) for row in rows):
            return None
        names = dict.fromkeys(name for row in rows for name in row)
        values = np.array([[row.get(name) for name in names] for row in rows], dtype=float)
    except (ValueError, TypeError):
        return None
    return replace(table, columns=[Column(name) for name in names], values=values, header=())


def _remark_columns(table: Table) -> set[str]:
    """Name the columns that describe a prediction: its likeliest sets, its decision, its reasons.

    A label may have any of these names, so each is recognised by its cells or its partner too.
    """
    names = table.names
    remarks = {name for name in names if name.startswith(PREFIX)}
    if remarks:
        return remarks
    for name in names:
        its_probability = name.replace("set", "probability")
        if re.fullmatch(r"set_\d+", name) and its_probability in names:
            remarks |= {name, its_probability}
    if "decision" in names:
        decisions, _ = table.cells(names.index("decision"))
        if "auto" in decisions or "review" in decisions:
            remarks |= {"decision", "confidence"}
    if "why" in names:
        has_no_number = np.isnan(table.column(names.index("why"))).all()
        if has_no_number:
            remarks.add("why")
    return remarks
