"""Fitting one model on training rows."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import Features
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.core.measures import resolve
from mlregret.data.dataset import Dataset
from mlregret.data.splitters.mulan_folds import cross_validation
from mlregret.models.methods import Model
from mlregret.models.pipelines import build_pipeline, parameter_path, with_estimators

TUNING_FOLDS = 3


def fit_model(
    model: Model,
    train: Dataset,
    seed: int,
    limits: Limits = DEFAULT_LIMITS,
    validate: bool = False,
    threads: int = 1,
    observer: Callable[[Iterator[Any]], None] | None = None,
) -> tuple[Pipeline, dict[str, Any]]:
    """Fit a model, and return its pipeline with the values that were chosen from its grid.

    `validate` also predicts held-out training rows, on which some measures choose thresholds.
    A joint model hands its out-of-fold rows to `observer`.
    """
    pipeline = build_pipeline(model, train.categories, seed, limits)
    rules = train.rules_to_obey(model.kind.takes_file_rules)
    if rules:
        check_can_obey(model)
    if threads > 1 and not model.learner and "model__n_jobs" in pipeline.get_params():
        pipeline.set_params(model__n_jobs=threads)
    if model.kind.takes_members:
        pipeline.set_params(model__names=(train.feature_names, train.label_names))
    chosen = _tune(pipeline, model, train, seed) if model.grid else {}
    if validate:
        pipeline.set_params(model__validate=True)
    pipeline[-1]._observer = observer
    pipeline.fit(train.X, train.Y, model__groups=train.groups)
    del pipeline[-1]._observer
    if rules:
        pipeline[-1].obey(rules)
    return pipeline, chosen


def check_can_obey(model: Model) -> None:
    if not hasattr(build_pipeline(model, None, None)[-1], "predict_proba"):
        raise InputError("rules need a method that gives probabilities. Choose one such as joint")


def estimate_of(pipeline: Pipeline, X: Features) -> Estimate:
    for _, step in pipeline.steps[:-1]:
        X = X if step == "passthrough" else step.transform(X)
    return pipeline[-1].estimate(X)


def _tune(pipeline: Pipeline, model: Model, train: Dataset, seed: int) -> dict[str, Any]:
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
    best = search.fit(train.X, train.Y, model__groups=train.groups).best_params_
    pipeline.set_params(**best)
    return {
        path.removeprefix("model__"): model.grid[key][grid[path].index(best[path])]
        for key, path in paths.items()
    }
