"""Scores for predictions or probabilities that another program wrote to files."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.measures import Loss, costs, resolve
from mlregret.core.messages import say, warn
from mlregret.data.items import item_numbers
from mlregret.data.names import listing, matches
from mlregret.data.options import OPTIONS
from mlregret.data.request import request_of
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.outside.label_files import (
    Labels,
    read_as_written,
    read_costs,
    read_label_matrix,
    read_predicted,
)
from mlregret.experiment.outside.row_keys import row_order
from mlregret.experiment.sampling_error import RESAMPLES
from mlregret.experiment.scores import Scores


def score_files(
    name: str,
    truth_path: str,
    predicted: Mapping[str, str],
    losses: Sequence[str],
    costs_path: str | None,
    options: Mapping[str, Any],
    resamples: int = RESAMPLES,
) -> Scores:
    """Score each method's file in `predicted`. The truth is read with `load_dataset`'s options."""
    truth = _read_truth(truth_path, options)
    files = {path: _aligned(path, truth_path, truth, options) for path in predicted.values()}
    labels = _all_labels(truth, files)
    measures = [_measure(loss, costs_path, labels) for loss in losses]
    true_values = _values_of(truth, labels)
    methods = {}
    for method, path in predicted.items():
        estimate = _estimate(path, _values_of(files[path], labels), measures)
        methods[method] = [GivenFold(true_values, estimate, rows=np.arange(len(true_values)))]
    groups = _groups(truth_path, options)
    return score_dataset(
        name, methods, measures, groups=groups, label_names=labels, resamples=resamples
    )


def _ignored(options: Mapping[str, Any]) -> list[str]:
    """Return the option `ignore` as a list, however it was written."""
    return list(request_of({"ignore": options.get("ignore")}).ignore)


def _read_truth(path: str, options: Mapping[str, Any]) -> Labels:
    ignored = _ignored(options)
    if group := options.get("group"):
        ignored.append(group)
    truth = read_label_matrix(path, **{**options, "ignore": ignored})
    is_label = np.isin(np.nan_to_num(truth.values), (0, 1))
    if not is_label.all():
        row, column = np.argwhere(~is_label)[0]
        raise InputError(
            f"{path}: true labels must be 0 or 1, but '{truth.names[column]}' is "
            f"{truth.values[row, column]:g} in row {row + 1}. The truth comes first; if it has "
            "other columns too, name the labels with --labels"
        )
    return truth


def _measure(name: str, costs_path: str | None, labels: Sequence[str]) -> Loss:
    if name == "cost" and costs_path:
        false_positive, false_negative = read_costs(costs_path, labels)
        return costs(false_positive, false_negative)
    return resolve(name)


def _groups(truth_path: str, options: Mapping[str, Any]) -> np.ndarray | None:
    """Return each row's group, if the options name a column of groups."""
    column = options.get("group")
    if not column:
        return None
    groups = _columns(truth_path, [column], options).get(column)
    if not groups or "" in groups:
        raise InputError(f"{truth_path}: --group needs a column '{column}' with no empty cell")
    return np.array(groups)


def _aligned(path: str, truth_path: str, truth: Labels, options: Mapping[str, Any]) -> Labels:
    """Read a file of predictions, and put its rows in the truth's order."""
    own_options = {
        key: value
        for key, value in options.items()
        if key in OPTIONS and OPTIONS[key].for_predictions
    }
    file = read_predicted(path, truth, own_options | {"ignore": _ignored(options)})
    rows = len(truth.values)
    if len(file.values) != rows:
        raise InputError(f"{path} has {len(file.values):,} rows, but {truth_path} {rows:,}")
    names = _possible_keys(truth, file) if options.get("header", True) else []
    true_cells = _columns(truth_path, names, options)
    own_cells = _columns(path, names, own_options)
    shared = {name: (true_cells[name], own_cells[name]) for name in true_cells if name in own_cells}
    order = row_order(path, shared, rows, _ignored(options))
    file = file._replace(values=file.values[order])
    _check_for_copy(path, file, truth)
    return file


def _possible_keys(truth: Labels, file: Labels) -> list[str]:
    """Name the columns that both files have, other than those of labels and tags."""
    tag_columns = [*(truth.tag_columns or []), *(file.tag_columns or [])]
    about_labels = matches(truth.columns, [*truth.names, *file.names, *tag_columns])
    common = set(matches(truth.columns, file.columns)) - set(about_labels)
    return [name for i, name in enumerate(truth.columns) if i in common]


def _check_for_copy(path: str, file: Labels, truth: Labels) -> None:
    """Warn of a perfect prediction. Refuse it if the real one seems to be in other columns."""
    if not np.array_equal(_values_of(file, truth.names), truth.values):
        return
    unread = sorted(set(file.columns) - {*truth.columns, *file.names})
    if unread and file.tag_columns and file.tag_columns == truth.tag_columns:
        raise InputError(
            f"{path}: {listing(file.tag_columns)} is a copy of the truth, and {listing(unread)} "
            "names none of its tags. Remove the columns that are not the prediction"
        )
    warn(f"{path} equals the truth in every cell; check that it is no copy")


def _all_labels(truth: Labels, files: Mapping[str, Labels]) -> list[str]:
    """Return the truth's labels, and those that only a prediction has. All files share them."""
    # A tag that has a column in the truth was left out of --labels on purpose.
    known = [*truth.names, *(truth.columns if truth.tag_columns is None else ())]
    added: dict[str, None] = {}
    for path, file in files.items():
        labels = zip(file.names, matches(known, file.names), file.values.T, strict=True)
        if unknown := [name for name, place, cells in labels if place is None and cells.any()]:
            has_columns = file.tag_columns is None
            remedy = "; name a column that is no label under `ignore=`" if has_columns else ""
            warn(
                f"{path}: the truth never has {listing(unknown)}, so it is a false positive{remedy}"
            )
        added |= dict.fromkeys(unknown)
    if added:
        say(
            f"every file is scored on {len(truth.names) + len(added):,} labels, not the truth's "
            f"{len(truth.names):,}: Hamming loss and macro averages are means over them all"
        )
    return [*truth.names, *added]


def _values_of(file: Labels, labels: Sequence[str]) -> FloatMatrix:
    """Return these labels' columns. One that the file lacks gets 0, or its lowest score."""
    lacking = np.full((len(file.values), 1), np.nanmin(file.values, initial=0))
    position = {name: i for i, name in enumerate(file.names)}
    with_lacking_last = np.hstack([file.values, lacking])
    return with_lacking_last[:, [position.get(name, -1) for name in labels]]


def _estimate(path: str, values: FloatMatrix, losses: Sequence[Loss]) -> Estimate:
    """Take a file's values for labels, probabilities or scores, by the range that they have."""
    if np.isnan(values).any():
        raise InputError(f"{path} leaves some labels unknown, which only the truth may do")
    if ((values == 0) | (values == 1)).all():
        return Estimate(predicted=values.astype(np.int8))
    if values.min() >= 0 and values.max() <= 1:
        say(f"{path} holds probabilities: each loss decodes them, taking the labels as independent")
        # Thresholds are set by the probabilities alone. The truth must have no part in them.
        return Estimate(marginals=values, held_out=Estimate(marginals=values, truth=values))
    if unranked := [loss.name for loss in losses if loss.takes != "scores"]:
        raise InputError(
            f"{path} has values outside [0, 1], which can only be ranked, but {unranked[0]} needs "
            "labels or probabilities. Convert them, or choose --losses such as average_precision"
        )
    return Estimate(scores=values)


def _columns(path: str, names: Sequence[str], options: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return each row's or item's cell in those columns that the file has, as plain text."""
    if not names:
        return {}
    item = options.get("item")
    table = read_as_written(path, [*names, item] if item else names, options)
    _, first_rows = np.unique(item_numbers(table, item), return_index=True)
    found = zip(names, matches(table.names, names), strict=True)
    cells = {name: table.row_texts(i)[first_rows] for name, i in found if i is not None}
    # Our CSV files put an apostrophe before text that looks like a formula.
    return {name: [cell.lstrip("'").strip() for cell in own] for name, own in cells.items()}
