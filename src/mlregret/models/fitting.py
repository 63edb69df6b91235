"""Fitting one model on training rows."""

from typing import Any, NamedTuple

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import Features, FloatVector
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.core.measures import resolve
from mlregret.data.dataset import Dataset
from mlregret.data.splitters.mulan_folds import cross_validation
from mlregret.learners.held_out import HeldOutRows
from mlregret.models.methods import Model
from mlregret.models.pipelines import build_pipeline, parameter_path, with_estimators

TUNING_FOLDS = 3


class Fit(NamedTuple):
    """What fitting a model gives."""

    pipeline: Pipeline
    chosen: dict[str, Any]  #: the values that were chosen from the model's grid
    held_out: HeldOutRows | None  #: only the joint model has them


def fit_model(
    model: Model,
    train: Dataset,
    seed: int,
    limits: Limits = DEFAULT_LIMITS,
    validate: bool = False,
    threads: int = 1,
    sample_weight: FloatVector | None = None,
) -> Fit:
    """Fit a model, having first chosen the best values of its grid.

    `validate` also predicts held-out training rows, on which some measures choose thresholds.
    """
    pipeline = build_pipeline(model, train.categories, seed, limits)
    rules = train.rules_to_obey(with_file_rules=model.kind.takes_file_rules)
    if rules:
        check_can_obey(model)
    if threads > 1 and not model.learner and "model__n_jobs" in pipeline.get_params():
        pipeline.set_params(model__n_jobs=threads)
    if model.kind.takes_members:
        pipeline.set_params(model__names=(train.feature_names, train.label_names))
    per_row = {"model__groups": train.groups, "model__sample_weight": sample_weight}
    chosen = _tune(pipeline, model, train, seed, per_row) if model.grid else {}
    if validate:
        pipeline.set_params(model__validate=True)
    held_out = None
    if model.kind.takes_members:
        X = pipeline[:-1].fit_transform(train.X, train.Y)
        held_out = pipeline[-1].fit_held_out(X, train.Y, sample_weight, train.groups)
    else:
        pipeline.fit(train.X, train.Y, **per_row)
    if rules:
        pipeline[-1].obey(rules)
    return Fit(pipeline, chosen, held_out)


def check_can_obey(model: Model) -> None:
    """Refuse a model that cannot be conditioned on rules."""
    pipeline = build_pipeline(model, categories=None, seed=None)
    if not hasattr(pipeline[-1], "predict_proba"):
        raise InputError("rules need a method that gives probabilities. Choose one such as joint")


def estimate_of(pipeline: Pipeline, X: Features) -> Estimate:
    """Preprocess the rows, and return the method's estimate for them."""
    for _, step in pipeline.steps[:-1]:
        X = X if step == "passthrough" else step.transform(X)
    return pipeline[-1].estimate(X)


def _tune(
    pipeline: Pipeline, model: Model, train: Dataset, seed: int, per_row: dict[str, Any]
) -> dict[str, Any]:
    """Set the grid's best values, by cross-validation within the training rows.

    They are returned under scikit-learn's names, in which the learner's begin with estimator__.
    """
    loss = resolve(str(model.tune_for))
    folds = cross_validation(len(train.Y), TUNING_FOLDS, seed, train.groups)
    if not all(len(held) for _, held in folds):
        raise InputError(f"tuning needs at least {TUNING_FOLDS} training rows or groups")
    paths = {key: f"model__{parameter_path(pipeline[-1], key)}" for key in model.grid}
    grid = {paths[key]: list(map(with_estimators, values)) for key, values in model.grid.items()}
    search = GridSearchCV(
        pipeline.set_params(model__loss=loss),
        grid,
        scoring=lambda fitted, X, Y: -loss(Y, fitted.predict(X)),
        cv=folds,
        refit=False,
        error_score="raise",
    )
    best = search.fit(train.X, train.Y, **per_row).best_params_
    pipeline.set_params(**best)
    return {
        path.removeprefix("model__"): model.grid[key][grid[path].index(best[path])]
        for key, path in paths.items()
    }
