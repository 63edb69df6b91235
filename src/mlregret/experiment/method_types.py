"""The table of method types. Estimators are named, not imported, so that planning is quick."""

from dataclasses import dataclass

from mlregret.core.errors import InputError, suggestion


@dataclass(frozen=True)
class MethodType:
    estimator: str  #: the class, as module.Class
    takes_learner: bool = True
    needs_probabilities: bool = False  #: of its learner
    fits_as: str | None = None  #: the type whose fit it shares, and only decodes differently
    preprocessing: str = "scale"  #: unless the config says otherwise


def _ours(name: str) -> str:
    return f"mlregret.learners.{name}"


METHOD_TYPES = {
    "br": MethodType(_ours("relevance.BinaryRelevance")),
    "br_plus": MethodType(_ours("relevance.IndependentLabels"), needs_probabilities=True),
    "lp": MethodType(_ours("powerset.LabelPowerset")),
    "lp_mode": MethodType(_ours("lp_plus.LPMode"), needs_probabilities=True, fits_as="lp"),
    "lp_plus": MethodType(_ours("lp_plus.LPPlus"), needs_probabilities=True, fits_as="lp"),
    "pcc": MethodType(
        _ours("chain.probabilistic.ProbabilisticClassifierChain"), needs_probabilities=True
    ),
    "cc": MethodType(_ours("chain.greedy.ClassifierChain")),
    "ecc": MethodType(_ours("chain.greedy.ChainEnsemble")),
    "rakel": MethodType(_ours("rakel.RAkEL")),
    "estimator": MethodType(_ours("adapter.AnyEstimator")),
    "mlknn": MethodType(_ours("mlknn.MLkNN"), takes_learner=False),
    "constant": MethodType(_ours("constant.Constant"), takes_learner=False, preprocessing="none"),
    "br_linear": MethodType(
        _ours("linear.LinearRelevance"), takes_learner=False, preprocessing="none"
    ),
    "joint": MethodType(_ours("joint.model.JointModel"), takes_learner=False, preprocessing="none"),
    "joint_independent": MethodType(
        _ours("joint.model.IndependentJointModel"),
        takes_learner=False,
        fits_as="joint",
        preprocessing="none",
    ),
}

#: These get a fold's rows in Mulan's shuffled order, and a seed per fold, as their stored results
#: had them. All others get what `mlregret fit` would give them, so that it can repeat any fold.
SHUFFLED_TYPES = ("br", "lp", "lp_mode", "lp_plus", "pcc", "estimator")


def method_type(name: str, has_learner: bool) -> MethodType:
    """One of the table, or a user's own class."""
    if name in METHOD_TYPES:
        return METHOD_TYPES[name]
    if "." in name:
        return MethodType(name, has_learner)
    raise InputError(
        f"unknown type '{name}'{suggestion(name, METHOD_TYPES)}; choose from "
        f"{', '.join(METHOD_TYPES)}, or give module.Class"
    )
