"""The table of method types. Estimators are named, not imported, so that planning is quick."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mlregret.core.errors import InputError, suggestion
from mlregret.models.learner_types import FoldSize, LearnerType


@dataclass(frozen=True)
class MethodType:
    """What the workflow must know of a multi-label estimator without importing it."""

    estimator: str  #: the class, as module.Class
    #: Forecasts the CPU seconds for one fold.
    seconds: Callable[[FoldSize, LearnerType], float] = lambda n, by: n.labels * by.binary(n)
    bytes_per_row: int = 320  #: of memory to fit, beside the row's values and labels
    takes_learner: bool = True
    takes_members: bool = False  #: an encoder, or another model's probabilities
    takes_unknown_labels: bool = False  #: as NaN in Y
    takes_file_rules: bool = False  #: whether it obeys a hierarchy that the data's file declares
    needs_probabilities: bool = False  #: of its learner
    fits_as: str | None = None  #: the type whose fit it shares, and only decodes differently
    decoding_keys: tuple[str, ...] = ()  #: the config keys that change its decoding alone
    preprocessing: str = "scale"  #: unless the config says otherwise
    #: Whether each label set is a class, so that limits and memory go by their number.
    is_powerset: bool = False
    #: Whether it gets a fold's rows in Mulan's shuffled order, and a seed per fold, as its stored
    #: results had them. Others get what `mlregret fit` gives, so that it can repeat any fold.
    is_shuffled: bool = False


def _powerset_seconds(n: FoldSize, by: LearnerType) -> float:
    return by.multiclass(n) if by.multiclass else n.label_sets * by.binary(n) / 3


_OURS = "mlregret.learners"
_LP = MethodType(
    f"{_OURS}.baselines.powerset.LabelPowerset",
    _powerset_seconds,
    is_powerset=True,
    is_shuffled=True,
)
_DECODED_LP = replace(_LP, needs_probabilities=True, fits_as="lp")
_JOINT = MethodType(
    f"{_OURS}.joint.model.JointModel",
    lambda n, _: 6e-4 * min(n.rows, 6000) + 4e-4 * n.rows + 2e-8 * n.values * (n.labels + 20),
    bytes_per_row=1400,
    takes_learner=False,
    takes_members=True,
    takes_unknown_labels=True,
    takes_file_rules=True,
    preprocessing="none",
)

METHOD_TYPES = {
    "br": MethodType(
        f"{_OURS}.baselines.relevance.BinaryRelevance", takes_unknown_labels=True, is_shuffled=True
    ),
    "br_plus": MethodType(
        f"{_OURS}.baselines.relevance.IndependentLabels",
        takes_unknown_labels=True,
        needs_probabilities=True,
    ),
    "lp": _LP,
    "lp_mode": replace(_DECODED_LP, estimator=f"{_OURS}.baselines.lp_plus.LPMode"),
    "lp_plus": replace(
        _DECODED_LP, estimator=f"{_OURS}.baselines.lp_plus.LPPlus", decoding_keys=("alpha",)
    ),
    "pcc": MethodType(
        f"{_OURS}.chain.probabilistic.ProbabilisticClassifierChain",
        lambda n, by: n.labels * (by.binary(n) + 3e-4 * n.test_rows),
        needs_probabilities=True,
        is_shuffled=True,
    ),
    "cc": MethodType(f"{_OURS}.chain.greedy.ClassifierChain"),
    "ecc": MethodType(
        f"{_OURS}.chain.greedy.ChainEnsemble", lambda n, by: 10 * n.labels * by.binary(n)
    ),
    "rakel": MethodType(
        f"{_OURS}.baselines.rakel.RAkEL", lambda n, by: 15 * n.labels * by.binary(n)
    ),
    "estimator": MethodType(f"{_OURS}.baselines.adapter.AnyEstimator", is_shuffled=True),
    "mlknn": MethodType(
        f"{_OURS}.baselines.mlknn.MLkNN",
        lambda n, _: 1e-10 * n.rows * n.values + 1e-8 * n.rows**2,
        takes_learner=False,
    ),
    "constant": MethodType(
        f"{_OURS}.baselines.constant.Constant",
        lambda *_: 0,
        takes_learner=False,
        takes_unknown_labels=True,
        preprocessing="none",
    ),
    "br_linear": MethodType(
        f"{_OURS}.baselines.linear.LinearRelevance",
        lambda n, _: 4e-9 * n.values * (n.labels + 100),
        takes_learner=False,
        takes_unknown_labels=True,
        preprocessing="none",
    ),
    "joint": _JOINT,
    "joint_independent": replace(
        _JOINT, estimator=f"{_OURS}.joint.model.IndependentJointModel", fits_as="joint"
    ),
}


def method_type(name: str, has_learner: bool) -> MethodType:
    """Look a type up in the table, or describe a user's own class."""
    if name in METHOD_TYPES:
        return METHOD_TYPES[name]
    if "." in name:
        return MethodType(name, takes_learner=has_learner)
    raise InputError(
        f"unknown type '{name}'{suggestion(name, METHOD_TYPES)}; choose from "
        f"{', '.join(METHOD_TYPES)}, or give module.Class"
    )
