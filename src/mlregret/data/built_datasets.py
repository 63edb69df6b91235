"""A `Dataset` that a program built itself, and so has no layout."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.data.columns.features import Features
from mlregret.data.dataset import Dataset
from mlregret.data.layout import layout_of
from mlregret.data.readers.frame import IN_MEMORY
from mlregret.data.request import Request
from mlregret.data.table import Column, Table


def with_layout(data: Dataset) -> Dataset:
    """Return the data set as if it had been read from a file."""
    if data.layout:
        return data
    features = _features_of(data)
    columns = list(map(Column, features.names))
    table = Table(IN_MEMORY, columns, features.values, lines=np.arange(len(data.Y)))
    layout = layout_of(table, Request(), features, list(data.label_names))
    return replace(data, X=features.matrix(), categories=features.categories, layout=layout)


def is_matrix(rows: object) -> bool:
    """Tell whether the rows are an array with two axes, dense or sparse."""
    return sparse.issparse(rows) or (isinstance(rows, np.ndarray) and rows.ndim == 2)


def _features_of(data: Dataset) -> Features:
    """Take a matrix as it is. In anything else, a column's type says what it holds."""
    names = list(data.feature_names)
    categories = dict(data.categories)
    if is_matrix(data.X):
        values = sparse.csr_array(data.X) if sparse.issparse(data.X) else data.X
        return Features(names, values, categories)
    values = np.zeros((len(data.Y), len(names)))
    texts = {}
    for column, (_, cells) in enumerate(pd.DataFrame(data.X).items()):
        if cells.dtype == "category":
            categories[column] = tuple(map(str, cells.cat.categories))
            values[:, column] = cells.cat.codes.where(cells.notna())
        elif cells.dtype.kind in "biuf":
            values[:, column] = cells.astype(float)
        else:
            texts[column] = cells.astype("string").fillna("").to_numpy(object)
    return Features(names, values, categories, texts)
