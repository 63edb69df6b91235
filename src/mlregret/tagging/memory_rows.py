"""New rows that a program holds, read as a file's cells would be."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.arrays import Matrix
from mlregret.core.errors import InputError
from mlregret.data.built_datasets import is_matrix, with_layout
from mlregret.data.columns.compound import source_columns
from mlregret.data.columns.conventions import FixedConventions
from mlregret.data.dataset import Dataset
from mlregret.data.labels.given_labels import GivenLabels
from mlregret.data.layout import expectations
from mlregret.data.names import listing, matches, tidy
from mlregret.data.new_rows import Block, blocks_of
from mlregret.data.readers import read_table
from mlregret.data.readers.frame import plain
from mlregret.data.readers.records import Record, records_table
from mlregret.data.request import Request
from mlregret.data.table import Column

Row: TypeAlias = str | Record | pd.Series
Rows: TypeAlias = Row | Iterable[Row] | pd.DataFrame | Dataset | Matrix
Layout: TypeAlias = dict[str, Any]
_NUMBERS = {int, float, np.float64, np.float32, np.int64}


def read_rows(rows: Rows, layout: Layout, label_names: list[str]) -> list[Block]:
    """Return the rows as one block, or none if there are none. It has the labels named here."""
    if isinstance(rows, Dataset) or is_matrix(rows):
        return [_encoded_block(rows, layout, has_labels=bool(label_names))]
    request = Request(**expectations(layout), in_blocks=True)
    labels = None
    if label_names:
        labels = GivenLabels(label_names, layout, options={})
        request = replace(request, keep=labels.columns)
    if isinstance(rows, pd.DataFrame) and not layout["open_ended"]:
        if not len(rows):
            return []
        table = read_table(rows, request)
    else:
        if not (records := records_of(rows, layout)):
            return []
        if not labels and (block := _plain_block(records, layout)):
            return [block]
        request = replace(request, features=tuple(_needed_columns(layout)))
        table = records_table(records, request, open_ended=layout["open_ended"])
        _refuse_lists(table.columns, layout)
    conventions = FixedConventions(layout)
    size = len(table.lines)
    return list(blocks_of([table], layout, conventions, keep=(), labels=labels, size=size))


def is_one_row(rows: Rows, layout: Layout) -> bool:
    """Tell a single row from a collection of rows. A Series may be a frame's row or its column."""
    if not isinstance(rows, pd.Series):
        return isinstance(rows, str | Mapping)
    if isinstance(rows.index, pd.RangeIndex) and rows.name is None or rows.empty:
        return False
    if isinstance(rows.name, str) and matches(layout["text"], [rows.name]) != [None]:
        return False
    keys = list(map(str, rows.index))
    has_a_column = any(place is not None for place in matches(keys, _needed_columns(layout)))
    # A frame's row has the columns' names as its index, and its own number as its name.
    is_numbered = isinstance(rows.name, int | np.integer) and rows.index.inferred_type == "string"
    return has_a_column or is_numbered


def index_of(rows: Rows, layout: Layout) -> pd.Index | None:
    """Return the index that pandas gave the rows, if it did."""
    if not isinstance(rows, pd.DataFrame | pd.Series):
        return None
    if is_one_row(rows, layout):
        return None if rows.name is None else pd.Index([rows.name])
    return rows.index


def _needed_columns(layout: Layout) -> list[str]:
    return list(source_columns(layout["features"], layout["columns"]))


def _encoded_block(rows: Dataset | Matrix, layout: Layout, has_labels: bool) -> Block:
    """Take features that are already as the model saw them in training."""
    if has_labels:
        raise InputError("given labels are read by name, so the rows must be dicts or a DataFrame")
    if not isinstance(rows, Dataset):
        return Block(sparse.csr_array(rows) if sparse.issparse(rows) else rows)
    data = with_layout(rows)
    if any(data.layout[key] != layout[key] for key in ("features", "categories")):
        raise InputError("this Dataset has other columns or categories; give a DataFrame instead")
    return Block(data.X)


def records_of(rows: Any, layout: Layout) -> list[Record]:
    """Return each row as a mapping from its columns to its cells."""
    if isinstance(rows, pd.DataFrame):
        return rows.to_dict("records")
    if is_one_row(rows, layout):
        return [_record(rows, layout)]
    if not isinstance(rows, Iterable) or isinstance(rows, bytes):
        raise InputError(
            f"rows must be a text, a dict, a list of either, or a DataFrame, not {rows!r:.40}"
        )
    return [_record(row, layout) for row in rows]


def _record(row: Any, layout: Layout) -> Record:
    if isinstance(row, pd.Series):
        return row.to_dict()
    if isinstance(row, Mapping):
        return row
    if not (isinstance(row, str) or plain(row) is None):
        raise InputError(f"a row must be a text or a dict, not {type(row).__name__}")
    if len(layout["features"]) > 1 or not layout["text"]:
        needed = listing(_needed_columns(layout))
        raise InputError(f"this model needs more than a text; give a dict with {needed}")
    return {layout["text"][0]: row}


def _refuse_lists(columns: Iterable[Column], layout: Layout) -> None:
    """Refuse a list where training had one value: it is probably a column of several rows."""
    single = set(layout["features"]) - set(layout.get("text_lists", ()))
    for column in columns:
        if column.is_nested and column.name in single:
            raise InputError(
                f"'{column.name}' holds a list or a mapping, but a dict is one row. For several "
                "rows, give a list of dicts or a DataFrame"
            )


def _plain_block(records: Sequence[Record], layout: Layout) -> Block | None:
    """Take plain texts, or plain numbers and known categories, directly, which is quicker."""
    return _plain_texts(records, layout) if layout["text"] else _plain_numbers(records, layout)


def _plain_texts(records: Sequence[Record], layout: Layout) -> Block | None:
    names = layout["features"]
    are_texts = all(type(row.get(name)) is str for row in records for name in names)
    if layout["text"] != names or not are_texts:
        return None
    texts = {name: [tidy(row[name]) for row in records] for name in names}
    columns = {name: pd.array(cells, "string[python]") for name, cells in texts.items()}
    return Block(pd.DataFrame(columns, copy=False))


def _plain_numbers(records: Sequence[Record], layout: Layout) -> Block | None:
    categories = layout["categories"]
    try:
        cells = [
            categories[name].index(_spelling(row[name])) if name in categories else row[name]
            for row in records
            for name in layout["features"]
        ]
    except (KeyError, ValueError):
        return None
    if not set(map(type, cells)) <= _NUMBERS:
        return None
    X = np.array(cells, float).reshape(len(records), -1)
    if np.isinf(X).any():
        return None
    return Block(sparse.csr_array(X) if layout["sparse"] else X)


def _spelling(cell: object) -> str | None:
    """Return a category's text, if it is plain. None and NaN must not pass for "None" and "nan"."""
    return str(cell) if type(cell) in (str, int, bool) else None
