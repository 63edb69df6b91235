"""The page that `review` writes: the most doubtful rows, and copies whose labels differ."""

from itertools import compress

import numpy as np
import pandas as pd

from mlregret.core.sparsity import dense
from mlregret.data.dataset import Dataset
from mlregret.presentation.report import TEMPLATES, render
from mlregret.tagging.review import Review

#: The most that are shown: entries, copies in an entry, and cells of a row other than texts.
_ENTRIES = 100
_COPIES = 10
_CELLS = 12
#: Below this score even a careless rater is probably right, and the row is not worth reading.
_LEAST_SCORE = np.log(2)


def review_page(file: str, found: Review) -> str:
    """Return the page for the file of this name."""
    data, doubts, numbers, kept = found

    def shown(row: int) -> dict[str, object]:
        return {
            "number": numbers[row],
            "score": doubts.scores[row],
            "cells": {name: cells[row] for name, cells in kept.items()} | _cells(data, row),
            "labels": list(compress(data.label_names, data.Y[row] == 1)),
            "add": list(compress(data.label_names, doubts.changes[row] > 0)),
            "remove": list(compress(data.label_names, doubts.changes[row] < 0)),
        }

    by_copy = pd.DataFrame(data.Y).groupby(doubts.copies)
    disagrees = (by_copy.max() > by_copy.min()).any(axis=1).to_numpy()[doubts.copies]
    is_doubted = doubts.scores > _LEAST_SCORE
    # An entry is a row, or all the copies of one, and ranks as its most doubtful row.
    entries: dict[int, list[int]] = {}
    for row in doubts.ranking().tolist():
        if disagrees[row] or is_doubted[row]:
            entries.setdefault(doubts.copies[row] if disagrees[row] else -1 - row, []).append(row)
    worst = [
        (len(rows), list(map(shown, _varied(data, rows))))
        for rows in list(entries.values())[:_ENTRIES]
    ]
    changed = doubts.changes.any(axis=1).sum()
    counts = {"rows": len(data.Y), "changed": changed, "copies": disagrees.sum()}
    return render({"file": file, "worst": worst} | counts, TEMPLATES / "review.html")


def _varied(data: Dataset, copies: list[int]) -> list[int]:
    """Choose the copies to show, beginning with one for each label set."""
    is_repeat = pd.DataFrame(data.Y[copies]).duplicated().to_numpy()
    return [copies[place] for place in np.argsort(is_repeat, kind="stable")[:_COPIES]]


def _cells(data: Dataset, row: int) -> dict[str, object]:
    """Return the row's texts, and then its first values that are neither missing nor zero."""
    is_frame = isinstance(data.X, pd.DataFrame)
    values = data.X.iloc[row].to_numpy() if is_frame else dense(data.X[[row]])[0]
    is_nominal = np.isin(np.arange(len(values)), list(data.categories))
    present = np.flatnonzero(pd.notna(values))
    texts: dict[str, object] = {}
    others: dict[str, object] = {}
    for column in present[(values[present] != 0) | is_nominal[present]].tolist():
        name = data.feature_names[column]
        value = values[column]
        if isinstance(value, str):
            texts[name] = value
        elif len(others) < _CELLS:
            others[name] = data.categories[column][int(value)] if is_nominal[column] else value
    return texts | others
