"""Rows that a program holds, read as a file's cells would be."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.arrays import Matrix
from mlregret.core.errors import InputError
from mlregret.data.columns.compound import source_columns
from mlregret.data.columns.features import Features
from mlregret.data.dataset import Dataset
from mlregret.data.labels.given_labels import GivenLabels
from mlregret.data.layout import expectations, layout_of
from mlregret.data.names import listing, tidy
from mlregret.data.new_rows import Block, blocks_of
from mlregret.data.readers.header_row import chosen_columns
from mlregret.data.readers.nesting import Nesting
from mlregret.data.readers.typed_cells import typed_table
from mlregret.data.request import Request
from mlregret.data.table import Column, Table

Row: TypeAlias = str | Mapping[str, Any] | pd.Series
Rows: TypeAlias = Row | Iterable[Row] | pd.DataFrame | Dataset | Matrix
SOURCE = Path("rows")  #: what messages call them
_NUMBERS = {int, float, np.float64, np.float32, np.int64}


def read_rows(rows: Rows, layout: dict[str, Any], label_names: list[str]) -> list[Block]:
    """Return the rows as one block, or none if there are none. It has the labels named here."""
    if isinstance(rows, Dataset) or _is_matrix(rows):
        return [_encoded_block(rows, layout, bool(label_names))]
    records: list[Mapping[str, Any]]
    if isinstance(rows, pd.DataFrame):
        cells = rows.to_numpy(object).tolist()
        records = [dict(zip(rows.columns, row, strict=True)) for row in cells]
    else:
        records = [_record(row, layout) for row in ([rows] if is_one_row(rows) else rows)]
    if not records:
        return []
    if not label_names and (block := _plain_block(records, layout)):
        return [block]
    sources = tuple(source_columns(layout["features"], layout["columns"]))
    request = replace(Request(**expectations(layout)), features=sources)
    labels = None
    if label_names:
        labels = GivenLabels(label_names, layout["label_columns"], layout["features"], Request())
        request = replace(request, keep=labels.columns)
    table = _table(records, request, layout["open_ended"])
    return list(blocks_of([table], layout, (), labels, len(records)))


def is_one_row(rows: Rows) -> bool:
    return isinstance(rows, str | Mapping)


def with_layout(data: Dataset) -> Dataset:
    """Return a `Dataset` that was built by hand as if it had been read from a file."""
    if data.layout:
        return data
    X = data.X
    categories = dict(data.categories)
    texts = {}
    if not _is_matrix(X):
        frame = pd.DataFrame(X)
        X = np.zeros((len(data.Y), len(data.feature_names)))
        for column, (_, cells) in enumerate(frame.items()):
            if cells.dtype == "category":
                categories[column] = tuple(map(str, cells.cat.categories))
                X[:, column] = cells.cat.codes.where(cells.notna())
            elif cells.dtype.kind in "biuf":
                X[:, column] = cells.astype(float)
            else:
                texts[column] = cells.astype("string").fillna("").to_numpy(object)
    names = list(data.feature_names)
    features = Features(names, sparse.csr_array(X) if sparse.issparse(X) else X, categories, texts)
    table = Table(SOURCE, list(map(Column, names)), X, np.arange(len(data.Y)))
    layout = layout_of(table, Request(), features, list(data.label_names))
    return replace(data, X=features.matrix(), categories=categories, layout=layout)


def _is_matrix(rows: Any) -> bool:
    return sparse.issparse(rows) or isinstance(rows, np.ndarray) and rows.ndim == 2


def _encoded_block(rows: Dataset | Matrix, layout: dict[str, Any], given: bool) -> Block:
    """Take features that are already as the model saw them in training."""
    if given:
        raise InputError("given labels are read by name, so the rows must be dicts or a DataFrame")
    if not isinstance(rows, Dataset):
        return Block(sparse.csr_array(rows) if sparse.issparse(rows) else rows, {}, None, {})
    data = with_layout(rows)
    if any(data.layout[key] != layout[key] for key in ("features", "categories")):
        raise InputError("this Dataset has other columns or categories; give a DataFrame instead")
    return Block(data.X, {}, None, {})


def _record(row: Any, layout: dict[str, Any]) -> Mapping[str, Any]:
    if isinstance(row, Mapping | pd.Series):
        return row
    if not (isinstance(row, str) or _cell(row) is None):
        raise InputError(f"a row must be a text or a dict, not {type(row).__name__}")
    if len(layout["features"]) > 1 or not layout["text"]:
        needed = listing(list(source_columns(layout["features"], layout["columns"])))
        raise InputError(f"this model needs more than a text; give a dict with {needed}")
    return {layout["text"][0]: row}


def _plain_block(records: Sequence[Mapping[str, Any]], layout: dict[str, Any]) -> Block | None:
    """Take plain texts, or plain numbers and known categories, directly, which is quicker."""
    names = layout["features"]
    categories = layout["categories"]
    if layout["text"]:
        if layout["text"] != names or any(
            type(r.get(n)) is not str for r in records for n in names
        ):
            return None
        texts = {n: pd.array([tidy(r[n]) for r in records], "string[python]") for n in names}
        return Block(pd.DataFrame(texts, copy=False), {}, None, {})
    try:
        cells = [
            categories[name].index(str(row[name])) if name in categories else row[name]
            for row in records
            for name in names
        ]
    except (KeyError, ValueError):
        return None
    if not set(map(type, cells)) <= _NUMBERS or np.isinf(X := np.array(cells, float)).any():
        return None
    X = X.reshape(len(records), -1)
    return Block(sparse.csr_array(X) if layout["sparse"] else X, {}, None, {})


def _table(records: Sequence[Mapping[Any, Any]], request: Request, open_ended: bool) -> Table:
    nesting = Nesting(request)
    named = (((str(key).strip(), cell) for key, cell in row.items()) for row in records)
    rows = [dict(nesting.columns(items, _fields)) for items in named]
    header = chosen_columns(SOURCE, list({key: None for row in rows for key in row}), request)
    absent = 0 if open_ended else None
    cells = ([_cell(row.get(header.names[i], absent)) for row in rows] for i in header.used)
    table = typed_table(SOURCE, header, cells, range(1, len(rows) + 1), open_ended=open_ended)
    return replace(table, header=()) if open_ended else table


def _fields(value: Any) -> Any:
    return value.items() if isinstance(value, Mapping) else None


def _cell(value: Any) -> Any:
    """Return a value of NumPy or pandas as a plain one, and any missing value as None."""
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if isinstance(value, set | frozenset):
        return list(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if pd.isna(value) is True else value
