"""One fit on all of a user's rows, which `Tagger.fit` and `review` both begin with."""

import os
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlregret.core.arrays import FloatVector
from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.messages import say
from mlregret.core.seeds import whole_file_seed
from mlregret.data.built_datasets import with_layout
from mlregret.data.columns.times import earlier_and_latest, time_order
from mlregret.data.dataset import Dataset
from mlregret.data.description import check_dataset, describe
from mlregret.data.loading import load_dataset
from mlregret.data.options import OPTIONS
from mlregret.learners.inputs import checked_weights, take_rows
from mlregret.models.config import Config, load_config
from mlregret.models.fitting import Fit, fit_model
from mlregret.models.methods import Method, Model
from mlregret.models.pipelines import check_method
from mlregret.storage.atomic import StrPath
from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.making import ReferenceMaker, unseen_rows
from mlregret.tagging.promises.reference import Reference

LabelledRows: TypeAlias = Dataset | pd.DataFrame | StrPath
HOW_TO_FIT = (
    "write Tagger.fit(frame, text='body', tags='topics'), or Tagger.fit(frame, labels=['a', 'b']), "
    "where one DataFrame has the features and the labels. For arrays, write "
    "Tagger.fit(Dataset(X, Y, label_names, feature_names)), or JointModel().fit(X, Y)"
)


def config_for(method: str, seed: int | None, overlay: Config | None) -> Config:
    """Return the default config under a user's overlay, with this method and seed."""
    seeded = {} if seed is None else {"seed": seed}
    return load_config((overlay or {}) | {"methods": [method]} | seeded)


def read_labelled(
    rows: LabelledRows, keywords: dict[str, Any], config: Config
) -> tuple[Dataset, dict[str, Any]]:
    """Return the rows as a data set, and the keywords that are no options for reading them."""
    if isinstance(rows, Dataset):
        return with_layout(rows), keywords
    if not isinstance(rows, pd.DataFrame | str | os.PathLike):
        raise InputError(f"cannot learn from a {type(rows).__name__}; {HOW_TO_FIT}")
    reading = {key: value for key, value in keywords.items() if key in (*OPTIONS, "limits")}
    others = {key: value for key, value in keywords.items() if key not in reading}
    return load_dataset(rows, **({"limits": config["limits"]} | reading)), others


def fit_all_rows(
    data: Dataset,
    config: Config,
    parameters: dict[str, Any],
    n_jobs: int,
    sample_weight: FloatVector | None = None,
) -> Fit:
    """Fit the config's one method, with these `parameters` beside its own."""
    [name] = config["methods"]
    model = model_named(name, config)
    model = replace(model, parameters=model.parameters | parameters)
    limits = Limits(**config["limits"])
    check_data(model, data, limits, "the data set")
    return fit_model(
        model,
        data,
        seed=whole_file_seed(config["seed"]),
        limits=limits,
        validate=True,
        threads=n_jobs,
        sample_weight=sample_weight,
    )


def fit_with_reference(
    data: Dataset,
    config: Config,
    parameters: dict[str, Any],
    n_jobs: int,
    sample_weight: ArrayLike | None,
) -> tuple[Fit, Reference | None, Familiar | None]:
    """Fit on all the rows. For joint, also return what its promises rest on.

    Rows with times are put in order, and the reference is the latest of them, as predicted by a
    second fit on the earlier ones.
    """
    weights = _checked_weights(sample_weight, len(data.Y))
    if data.times is not None:
        order = time_order(data.times)
        data = data.take(order)
        weights = take_rows(weights, order)
    split = None if data.times is None else earlier_and_latest(data.times, data.groups)
    fit = fit_all_rows(data, config, parameters, n_jobs, weights)
    if fit.held_out is None:
        return fit, None, None
    model = fit.pipeline[-1]
    familiar = Familiar.of(data, ignored=model.rising_, evidence=model.evidence_columns())
    maker = ReferenceMaker(fit.pipeline, familiar, data.layout, data.label_names)
    if split is None:
        return fit, maker.of_training(data.X, fit.held_out, source="folds"), familiar
    fit = fit._replace(held_out=None)  # which frees its memory for the second fit
    earlier, latest = split
    if weights is not None:
        latest = latest[weights[latest] > 0]
        if not len(latest):
            raise InputError("the latest third of the rows has no weight, so it can judge nothing")
    say(f"a second fit on the first {len(earlier):,} rows is judged on the last {len(latest):,}")
    past = fit_all_rows(data.take(earlier), config, parameters, n_jobs, take_rows(weights, earlier))
    future = unseen_rows(past.pipeline, data.X, data.Y, data.groups, latest)
    return fit, maker.of_training(data.X, future, source="latest"), familiar


def _checked_weights(sample_weight: ArrayLike | None, rows: int) -> FloatVector | None:
    if sample_weight is not None and np.shape(sample_weight) != (rows,):
        raise InputError(f"`sample_weight=` must have a number for each of {rows:,} rows")
    return checked_weights(sample_weight)


def model_named(name: str, config: Config) -> Model:
    """Return the model of a configured method, having checked that it can be built."""
    method = Method.from_config(config["method_definitions"][name], config["alpha"])
    check_method(name, method)
    return method.standalone_model


def check_data(model: Model, data: Dataset, limits: Limits, source: str) -> dict[str, Any]:
    """Refuse data that the model cannot be fitted on. Return their description."""
    check_dataset(data, source, folds=1, limits=limits)
    about = describe(data, test_start=len(data.Y))
    model.check_data(about, limits, source)
    return about
