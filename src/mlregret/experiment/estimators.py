"""The configured methods as scikit-learn estimators, for use without the workflow."""

from typing import Any

from sklearn.pipeline import Pipeline

from mlregret.core.errors import InputError
from mlregret.experiment.config import load_config
from mlregret.experiment.learner_specs import build_learner
from mlregret.experiment.specs import Spec, method_spec
from mlregret.learners.base import require_probabilities
from mlregret.learners.chain.probabilistic import ProbabilisticClassifierChain
from mlregret.learners.lp_plus import LPPlus
from mlregret.learners.powerset import LabelPowerset
from mlregret.learners.preprocessing import Preprocessor
from mlregret.learners.relevance import BinaryRelevance
from mlregret.losses import LossLike


def make_method(
    name: str,
    *,
    loss: LossLike = "hamming",
    categories: dict[int, tuple[str, ...]] | None = None,
    random_state: int | None = None,
) -> Pipeline:
    """A method of the default config, with the paper's preprocessing.

    Parameters
    ----------
    name : "br_svm", "br_mlrules", "lp_svm", "lp_psvm", "lp_plus", "lp_plus_platt" or "pcc"
    loss : what LP+ and PCC minimise; the others ignore it
    categories : a `Dataset`'s `categories`, where it has nominal features
    random_state : the learner's seed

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
    method = method_spec(config["method_definitions"][name], config["alpha"])
    learner = build_learner(method["model"], random_state)
    model: Any = {
        "br": BinaryRelevance(learner),
        "lp": LabelPowerset(learner),
        "lp_mode": LPPlus(learner, alpha=1, loss="subset"),
        "lp_plus": LPPlus(learner, method.get("alpha", 1), loss, random_state=random_state),
        "pcc": ProbabilisticClassifierChain(learner, loss, random_state=random_state),
        "estimator": learner,
    }[method["type"]]
    preprocessor = Preprocessor(categories, scale=method["model"]["preprocessing"] == "scale")
    return Pipeline([("preprocess", preprocessor), ("model", model)])


def check_method(name: str, method: Spec) -> None:
    """What can be known to be wrong with a method before it is fitted."""
    try:
        learner = build_learner(method["model"])
        if method["type"] in ("lp_mode", "lp_plus", "pcc"):
            require_probabilities(learner, f"type {method['type']}")
    except InputError as error:
        raise InputError(f"method '{name}': {error}") from error
