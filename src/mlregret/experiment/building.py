"""From a configured method to the estimator that the workflow, `fit` and the library all run."""

from dataclasses import replace
from inspect import signature
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.core.loss import LossLike
from mlregret.core.names import imported
from mlregret.experiment.config import load_config
from mlregret.experiment.methods import Method, Model
from mlregret.learners.adapter import OwnType
from mlregret.learners.base import MultiLabelClassifier, require_probabilities
from mlregret.learners.pipeline import MethodPipeline
from mlregret.learners.preprocessing import Preprocessor

Categories = dict[int, tuple[str, ...]] | None


def make_method(
    name: str,
    *,
    loss: LossLike = "hamming",
    categories: Categories = None,
    random_state: int | None = None,
) -> Pipeline:
    """A method of the default config, with its preprocessing.

    Parameters
    ----------
    name : such as "joint", "br_svm", "lp_plus" or "ecc"
    loss : what `predict` minimises unless told otherwise, where the method can adapt
    categories : a `Dataset`'s `categories`, where it has nominal features
    random_state : the seed

    Returns
    -------
    A Pipeline with the steps "preprocess" and "model".

    Examples
    --------
    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[0, 1]] * 3 + [[1, 1]] * 3
    >>> make_method("lp_plus", loss="subset").fit(X, Y).predict([[0], [9]]).tolist()
    [[0, 1], [1, 1]]
    """
    config = load_config({"methods": [name]})
    method = Method.from_config(config["method_definitions"][name], config["alpha"])
    return build_pipeline(unshared(method), categories, random_state).set_params(model__loss=loss)


def unshared(method: Method) -> Model:
    """The model that fits as the method's shared one does, and also decodes as the method does."""
    return replace(method.model, type=method.type, options=method.model.options | method.decoding)


def build_pipeline(
    model: Model, categories: Categories, seed: int | None, limits: Limits = DEFAULT_LIMITS
) -> Pipeline:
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
    """The method's estimator without its learner, which decoding does not need."""
    kind = imported(method.kind.estimator, "type")
    if not issubclass(kind, MultiLabelClassifier):
        return OwnType(None)
    model = unshared(method)
    own = model.options if model.learner else model.parameters | model.options
    own = own | {key: value for key, value in chosen.items() if key in signature(kind).parameters}
    return kind(*[None] * bool(model.learner), **built(own))


def check_method(name: str, method: Method) -> None:
    """What can be known to be wrong with a method before it is fitted."""
    try:
        estimator = _build_estimator(unshared(method), None)
        if method.kind.needs_probabilities:
            require_probabilities(estimator.estimator, f"type {method.type}")
        for key in method.model.grid:
            parameter_path(estimator, key)
    except InputError as error:
        raise InputError(f"method '{name}': {error}") from error


def parameter_path(estimator: Any, key: str) -> str:
    """A grid's key is a parameter of the learner, or else of the type."""
    known = estimator.get_params()
    for path in (f"estimator__{key}", f"estimator__estimator__{key}", key):
        if path in known:
            return path
    raise InputError(f"the grid's '{key}' is no parameter of the learner or of the type")


def built(value: Any) -> Any:
    """With every {learner: …, parameters: …} in it, however deep, as an estimator."""
    if isinstance(value, dict) and "learner" in value:
        return _construct(value["learner"], "learner", **built(value.get("parameters", {})))
    if isinstance(value, dict):
        return {key: built(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [built(item) for item in value]
    # YAML has no tuples, and scikit-learn wants them for a Pipeline's or an ensemble's steps.
    is_step = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "fit")
    return tuple(items) if is_step else items


def _build_estimator(model: Model, seed: int | None) -> Any:
    """Any `random_state` that the config leaves open becomes `seed`."""
    if model.learner:
        learner = built({"learner": model.learner, "parameters": model.parameters})
        if not hasattr(learner, "predict"):
            raise InputError(
                f"'{model.learner}' is not a scikit-learn classifier: it lacks predict"
            )
        arguments, keywords = [learner], built(model.options)
    else:
        arguments, keywords = [], built(model.parameters | model.options)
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


def _construct(name: str, role: str, /, *arguments: Any, **keywords: Any) -> Any:
    constructor = imported(name, role)
    if not all(hasattr(constructor, method) for method in ("fit", "get_params")):
        raise InputError(f"'{name}' is not a scikit-learn classifier: it lacks fit or get_params")
    try:
        return constructor(*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"the {role} '{name}' refuses its parameters: {error}") from error
