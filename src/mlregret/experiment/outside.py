"""Scores for predictions or probabilities that another program wrote to files."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.core.errors import InputError
from mlregret.core.estimate import Estimate
from mlregret.core.measures import Loss, costs, resolve
from mlregret.core.messages import say
from mlregret.data.label_files import read_as_written, read_costs, read_label_matrix
from mlregret.data.names import matches
from mlregret.data.options import OPTIONS
from mlregret.data.request import request_of
from mlregret.experiment.evaluation import GivenFold, score_dataset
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
    group = options.get("group")
    ignored = [*request_of({"ignore": options.get("ignore")}).ignore, *filter(None, [group])]
    labels, truth = read_label_matrix(truth_path, **{**options, "ignore": ignored})
    for row, column in np.argwhere((truth != 0) & (truth != 1))[:1]:
        raise InputError(
            f"{truth_path}: true labels must be 0 or 1, but '{labels[column]}' is "
            f"{truth[row, column]:g} in row {row + 1}. The truth comes first; if it has other "
            "columns too, name the labels with --labels"
        )
    measures = [
        costs(*read_costs(costs_path, labels)) if loss == "cost" and costs_path else resolve(loss)
        for loss in losses
    ]
    shared = {key: options[key] for key in OPTIONS.keys() & options if OPTIONS[key].for_predictions}
    ids, methods = _column(truth_path, "id", options), {}
    for method, path in predicted.items():
        values = read_label_matrix(path, labels, **shared)[1]
        if len(values) != len(truth):
            raise InputError(f"{path} has {len(values):,} rows, but {truth_path} {len(truth):,}")
        if ids and (own := _column(path, "id", shared)) and own != ids and {*own} == {*ids}:
            raise InputError(f"{path}: its ids are in another order than in {truth_path}; sort it")
        estimate = _estimate(path, values, measures)
        methods[method] = [GivenFold(truth.astype(np.int8), estimate, np.arange(len(truth)))]
    groups = _column(truth_path, group, options) if group else None
    if group and (not groups or "" in groups):
        raise InputError(f"{truth_path}: --group needs a column '{group}' with no empty cell")
    units = np.array(groups) if groups else None
    return score_dataset(
        name, methods, measures, groups=units, label_names=labels, resamples=resamples
    )


def _estimate(path: str, values: FloatMatrix, losses: Sequence[Loss]) -> Estimate:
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


def _column(path: str, name: str, options: Mapping[str, Any]) -> list[str] | None:
    table = read_as_written(path, [name], options)
    (position,) = matches(table.names, [name])
    return None if position is None else table.row_texts(position).tolist()
