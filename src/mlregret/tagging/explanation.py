"""Why a label was given: the words or columns whose removal lowers its probability most."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import Features, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.messages import without_progress
from mlregret.learners.inputs import take_rows
from mlregret.learners.text.words import word_spans

#: A column's position, with one of its words or with "" for the whole cell.
Part = tuple[int, str]
#: A row's position, and the parts that are removed from it.
Variant = tuple[int, tuple[Part, ...]]

_REASONS = 3  # for each label
_TRIALS = 48  # the most removals that are tried for a row at a time
_BLOCK_ROWS = 40
_CONTRACTION = re.compile(r"\w['’]\w")
_ROUNDING = 1e-6  # a smaller fall in probability is none


def explain(
    pipeline: Pipeline, X: Features, predicted: LabelMatrix, feature_names: Sequence[str]
) -> list[dict[int, list[str]]]:
    """Return, for each row and each predicted label's number, up to three words or columns.

    X is as in a `Dataset`. A word is removed wherever it stands in its cell, a column is made
    missing, and an entry of a sparse matrix becomes zero. A row with over 48 such parts has them
    removed in 48 runs, and the three runs that matter most are searched in the same way.
    """
    if not hasattr(pipeline, "predict_proba"):
        raise InputError("explanations need a method that gives probabilities, such as joint")
    predicted = np.asarray(predicted)
    explanations: list[dict[int, list[str]]] = [{} for _ in predicted]
    for start in range(0, len(predicted), _BLOCK_ROWS):
        rows = np.arange(start, min(start + _BLOCK_ROWS, len(predicted)))
        for (row, label), parts in _search(pipeline, take_rows(X, rows), predicted[rows]).items():
            explanations[start + row][label] = [word or feature_names[c] for c, word in parts]
    return explanations


def _search(
    pipeline: Pipeline, X: Features, predicted: LabelMatrix
) -> dict[tuple[int, int], list[Part]]:
    """Narrow each predicted (row, label) down from all the row's parts to those that matter."""
    parts = _parts(X)
    suspects = {(row, label): parts[row] for row, label in np.argwhere(predicted).tolist()}
    unsettled = list(suspects)
    while unsettled:
        trials = {key: _runs(suspects[key]) for key in unsettled}
        tried = ((row, run) for (row, _), runs in trials.items() for run in [(), *runs])
        variants = list(dict.fromkeys(tried))  # a row's labels share their variants
        with without_progress():
            probabilities = np.asarray(pipeline.predict_proba(_without(X, variants)))
        after = dict(zip(variants, probabilities, strict=True))
        unsettled = [key for key in unsettled if len(suspects[key]) > _TRIALS]
        for (row, label), runs in trials.items():
            falls = {run: after[row, ()][label] - after[row, run][label] for run in runs}
            best = sorted(runs, key=falls.__getitem__, reverse=True)[:_REASONS]
            suspects[row, label] = [part for run in best if falls[run] > _ROUNDING for part in run]
    return suspects


def _runs(parts: list[Part]) -> list[tuple[Part, ...]]:
    """Cut the parts into at most `_TRIALS` runs of about equal length."""
    count = min(len(parts), _TRIALS)
    return [
        tuple(parts[run * len(parts) // count : (run + 1) * len(parts) // count])
        for run in range(count)
    ]


def _parts(X: Features) -> list[list[Part]]:
    """List what can be removed from each row."""
    if sparse.issparse(X):
        return [[(column, "") for column in columns] for columns in sparse.lil_array(X).rows]
    parts: list[list[Part]] = []
    for cells in np.asarray(X, dtype=object):
        parts.append([])
        for column in np.flatnonzero(pd.notna(cells)).tolist():
            words = _words(cells[column]) if isinstance(cells[column], str) else [""]
            parts[-1] += [(column, word) for word in dict.fromkeys(words)]
    return parts


def _without(X: Features, variants: list[Variant]) -> Features:
    """Return a row for each variant."""
    rows = take_rows(X, np.array([row for row, _ in variants]))
    if sparse.issparse(rows):
        rows = rows.tolil()
        for place, (_, run) in enumerate(variants):
            rows[place, [column for column, _ in run]] = 0
        return rows.tocsr()
    is_frame = isinstance(rows, pd.DataFrame)
    cells = np.array(rows, dtype=object if is_frame else float)
    for row, (_, run) in zip(cells, variants, strict=True):
        for column in {column for column, _ in run}:
            words = {word for other, word in run if other == column}
            row[column] = np.nan if "" in words else _without_words(row[column], words)
    if not is_frame:
        return cells
    texts = {name: kind for name, kind in rows.dtypes.items() if kind.kind == "O"}
    return pd.DataFrame(cells, columns=rows.columns).astype(texts).infer_objects()


def _spans(text: str) -> list[tuple[int, int]]:
    """Return where each word starts and ends. Those that an apostrophe joins are shown as one."""
    spans: list[tuple[int, int]] = []
    for start, end in word_spans(text):
        if _CONTRACTION.fullmatch(text[max(start - 2, 0) : start + 1]):
            spans.pop()  # the apostrophe
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _words(text: str) -> list[str]:
    """Return the text's words and emoji in lower case, without its punctuation."""
    words = (text[start:end].lower() for start, end in _spans(text))
    return [word for word in words if unicodedata.category(word[-1])[0] not in "PC"]


def _without_words(text: str, words: set[str]) -> str:
    """Remove these words wherever they stand, and leave all else as it is."""
    pieces = []
    done = 0
    for start, end in _spans(text):
        if text[start:end].lower() in words:
            pieces.append(text[done:start])
            done = end
    return "".join(pieces) + text[done:]
