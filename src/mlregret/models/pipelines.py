"""Turn a configured method into the estimator that the workflow, `fit` and the library all run."""

from inspect import signature
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlregret.core.arrays import Categories
from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.core.names import imported
from mlregret.learners.base import MultiLabelClassifier, require_probabilities
from mlregret.learners.baselines.adapter import OwnType
from mlregret.learners.pipeline import MethodPipeline
from mlregret.learners.preprocessing import Preprocessor
from mlregret.models.methods import Method, Model


def build_pipeline(
    model: Model, categories: Categories | None, seed: int | None, limits: Limits = DEFAULT_LIMITS
) -> Pipeline:
    """Return the model's estimator behind its preprocessing, not yet fitted."""
    estimator = _build_estimator(model, seed)
    preprocessor: Any = "passthrough"
    if model.preprocessing != "none":
        learner = getattr(estimator, "estimator", estimator)
        takes_sparse = hasattr(learner, "__sklearn_tags__") and get_tags(learner).input_tags.sparse
        dense_cells = None if takes_sparse else limits.dense_cells
        preprocessor = Preprocessor(categories, model.preprocessing == "scale", dense_cells)
    elif "categories" in estimator.get_params():
        estimator.set_params(categories=categories)
    return MethodPipeline([("preprocess", preprocessor), ("model", estimator)])


def build_decoder(method: Method, chosen: dict[str, Any]) -> MultiLabelClassifier:
    """Build the method's estimator without its learner, which decoding does not need."""
    estimator_class = imported(method.kind.estimator, "type")
    if not issubclass(estimator_class, MultiLabelClassifier):
        return OwnType(None)
    model = method.standalone_model
    tuned = {key: chosen[key] for key in chosen.keys() & signature(estimator_class).parameters}
    no_learner = [None] if model.learner else []
    return estimator_class(*no_learner, **with_estimators(model.type_arguments | tuned))


def check_method(name: str, method: Method) -> None:
    """Raise InputError for whatever can be known to be wrong with a method before it is fitted."""
    try:
        estimator = _build_estimator(method.standalone_model, None)
        if method.kind.needs_probabilities:
            require_probabilities(estimator.estimator, f"type {method.type}")
        for key in method.model.grid:
            parameter_path(estimator, key)
    except InputError as error:
        raise InputError(f"method '{name}': {error}") from error


def parameter_path(estimator: MultiLabelClassifier, key: str) -> str:
    """Find a grid's key among the learner's parameters, or else among the type's."""
    known = estimator.get_params()
    for path in (f"estimator__{key}", f"estimator__estimator__{key}", key):
        if path in known:
            return path
    raise InputError(f"the grid's '{key}' is no parameter of the learner or of the type")


def with_estimators(value: object) -> Any:
    """Replace every {learner: …, parameters: …} in a config value by that estimator."""
    if isinstance(value, dict) and "learner" in value:
        parameters = with_estimators(value.get("parameters", {}))
        return _construct(value["learner"], "learner", **parameters)
    if isinstance(value, dict):
        return {key: with_estimators(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [with_estimators(item) for item in value]
    # YAML has no tuples, and scikit-learn wants them for a Pipeline's or an ensemble's steps.
    is_step = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "fit")
    return tuple(items) if is_step else items


def _build_estimator(model: Model, seed: int | None) -> Any:
    """Build the type around its learner. Any `random_state` that is left open becomes `seed`."""
    arguments = []
    keywords = with_estimators(model.type_arguments)
    if model.learner:
        learner = with_estimators({"learner": model.learner, "parameters": model.parameters})
        if not hasattr(learner, "predict"):
            raise InputError(
                f"'{model.learner}' is not a scikit-learn classifier: it lacks predict"
            )
        arguments.append(learner)
    estimator = _construct(model.kind.estimator, "type", *arguments, **keywords)
    if seed is not None and "random_state" in signature(type(estimator)).parameters:
        estimator.set_params(random_state=keywords.get("random_state", seed))
    if not isinstance(estimator, MultiLabelClassifier):
        estimator = OwnType(estimator)
    open_seeds = [
        key
        for key, value in estimator.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(open_seeds, seed))


def _construct(name: str, role: str, /, *arguments: object, **keywords: object) -> Any:
    constructor = imported(name, role)
    if not all(hasattr(constructor, method) for method in ("fit", "get_params")):
        raise InputError(f"'{name}' is not a scikit-learn classifier: it lacks fit or get_params")
    try:
        return constructor(*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"the {role} '{name}' refuses its parameters: {error}") from error
