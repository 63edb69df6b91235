"""A data set's sizes, and the checks that come before any fit."""

from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.limits import Limits
from mlregret.data.dataset import Dataset


def check_dataset(data: Dataset, source: str, folds: int, limits: Limits) -> None:
    """Refuse data with too few rows, with no known label, or too wide once encoded."""
    units = "rows" if data.groups is None else "groups"
    count = len(data.Y) if data.groups is None else len(np.unique(data.groups))
    if count < folds:
        raise InputError(f"{source}: fewer {units} ({count}) than folds ({folds})")
    if np.isnan(data.Y).all():
        raise InputError(f"{source}: no label is known in any row")
    if isinstance(data.X, np.ndarray) and data.categories:
        sizes = {column: len(values) for column, values in data.categories.items()}
        widest = data.feature_names[max(sizes, key=sizes.__getitem__)]
        width = data.X.shape[1] + sum(size - 1 for size in sizes.values() if size > 2)
        limits.check_dense(
            len(data.Y), width, f"{source}, one-hot encoded", f"Leave out '{widest}' with `ignore=`"
        )


def describe(data: Dataset, folds: int = 1, test_start: int | None = None) -> dict[str, Any]:
    """Return the sizes that tables, limits and forecasts need."""
    rows = len(data.Y)
    X = data.X
    if hasattr(X, "columns"):
        texts = X.select_dtypes(exclude="number")
        characters = sum(texts[name].str.len().sum() for name in texts)
        # A character starts about four n-grams.
        cells = X.size + characters
        values = X.size + 4 * characters
    else:
        cells = X.size
        values = np.count_nonzero(X) if isinstance(X, np.ndarray) else X.nnz
    if data.folds is not None:
        folds = len(np.unique(data.folds))
    # With unknown labels, each label adds its rate among the rows where it is known.
    unknown = np.isnan(data.Y)
    rates = np.nansum(data.Y, axis=0) / np.maximum(rows - unknown.sum(axis=0), 1)
    return {
        "instances": rows,
        "attributes": X.shape[1],
        "labels": data.Y.shape[1],
        "cardinality": float(rates.sum() if unknown.any() else data.Y.sum(axis=1).mean()),
        "label_sets": len(distinct_label_sets(data.Y == 1)[0]),
        "cells_per_row": float(cells / rows),
        "values_per_row": float(values / rows),
        "folds": folds,
        "test_rows": rows // folds if test_start is None else rows - test_start,
        **({"partial_rows": int(unknown.any(axis=1).sum())} if unknown.any() else {}),
    }
