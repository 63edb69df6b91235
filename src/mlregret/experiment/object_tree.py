"""Fitted estimators as JSON and arrays, and back, without running any code that the data names.

A number, text, truth value or None stands for itself. Anything else is `[tag, ...]`.
"""

import pickle
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from mlregret.core.errors import InputError
from mlregret.core.measures import Loss, costs, resolve
from mlregret.core.measures.per_label import prices_of
from mlregret.learners.plain import plain
from mlregret.learners.stored import DECLARATIONS, state_of

#: The only classes that a file can ask for. Their names here, and their attributes, are a stored
#: format: a class may move, but its name must stay.
CLASSES = {
    "any_estimator": "learners.adapter.AnyEstimator",
    "own_type": "learners.adapter.OwnType",
    "binary_relevance": "learners.relevance.BinaryRelevance",
    "chain_ensemble": "learners.chain.greedy.ChainEnsemble",
    "classifier_chain": "learners.chain.greedy.ClassifierChain",
    "constant": "learners.constant.Constant",
    "estimate": "core.estimate.Estimate",
    "fitted_logistic": "learners.plain.FittedLogistic",
    "fitted_prior": "learners.plain.FittedPrior",
    "independent_labels": "learners.relevance.IndependentLabels",
    "joint": "learners.joint.model.JointModel",
    "joint_forest": "learners.joint.forest.Forest",
    "joint_independent": "learners.joint.model.IndependentJointModel",
    "joint_kernel": "learners.joint.kernel.KernelRidge",
    "joint_network": "learners.joint.network.Network",
    "joint_networks": "learners.joint.network.Networks",
    "joint_label_layer": "learners.joint.label_layer.LabelLayer",
    "joint_set_layer": "learners.joint.set_layer.SetLayer",
    "joint_svms": "learners.joint.svms.SVMs",
    "label_powerset": "learners.powerset.LabelPowerset",
    "linear_relevance": "learners.linear.LinearRelevance",
    "linear_svm": "learners.svm.linear.LinearSVM",
    "lp_mode": "learners.lp_plus.LPMode",
    "lp_plus": "learners.lp_plus.LPPlus",
    "mlknn": "learners.mlknn.MLkNN",
    "mlrules": "learners.rules.ensemble.MLRules",
    "pair_machines": "learners.svm.machines.PairMachines",
    "pairwise_svm": "learners.svm.pairwise.PairwiseSVM",
    "platt_calibration": "learners.svm.calibration.PlattCalibration",
    "preprocessor": "learners.preprocessing.Preprocessor",
    "probabilistic_chain": "learners.chain.probabilistic.ProbabilisticClassifierChain",
    "rakel": "learners.rakel.RAkEL",
    "rule": "learners.rules.ensemble.Rule",
    "scaler": "learners.joint.scaling.Scaler",
    "text_features": "learners.text.TextFeatures",
    "weka_calibration": "learners.svm.calibration.WekaCalibration",
}
_NAMES = {f"mlregret.{place}": name for name, place in CLASSES.items()}
#: A method's unfitted `estimator` takes no part in predicting, but lets it be fitted again.
_UNFITTED = {"LogisticRegression": LogisticRegression, "DummyClassifier": DummyClassifier}
_CONTAINERS = {"list": list, "tuple": tuple}
_SPARSE = {"csr_array": sparse.csr_array, "csr_matrix": sparse.csr_matrix}


class Packer:
    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._numbers: dict[int, int] = {}

    def pack(self, value: Any) -> Any:
        value = plain(value)
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if isinstance(value, np.number | np.bool_ | np.str_):
            return ["scalar", value.dtype.str, value.item()]
        if kind is np.ndarray and value.dtype == object:
            return ["objects", self.pack(value.tolist())]
        if kind is np.ndarray:
            return ["array", self._number(value)]
        if kind in _SPARSE.values():
            return [kind.__name__, *map(self.pack, _csr_parts(value))]
        if kind in _CONTAINERS.values():
            return [kind.__name__, *map(self.pack, value)]
        if kind is dict:
            return ["dict", self.pack(list(value)), self.pack(list(value.values()))]
        if kind is np.random.RandomState:
            return None  # A fit has drawn all that its predictions need.
        return self._object(value)

    def _object(self, value: Any) -> list[Any]:
        kind = type(value)
        place = f"{kind.__module__}.{kind.__qualname__}"
        if place in _NAMES:
            state = value._asdict() if hasattr(value, "_asdict") else vars(value)
            state = state_of(value) if kind in DECLARATIONS else state
            return ["object", _NAMES[place], {key: self.pack(state[key]) for key in sorted(state)}]
        if kind in _UNFITTED.values() and not hasattr(value, "classes_"):
            defaults = kind().get_params()
            changed = {k: v for k, v in value.get_params().items() if repr(v) != repr(defaults[k])}
            return ["unfitted", kind.__name__, self.pack(changed)]
        if isinstance(value, Loss) and _is_built_in(value):
            return ["loss", value.name]
        if isinstance(value, Loss) and (prices := prices_of(value)) is not None:
            return ["costs", self.pack(prices)]
        try:
            pickled = pickle.dumps(value, protocol=5)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(f"cannot save the model's {place}: {error}") from error
        return ["pickle", place, self._number(np.frombuffer(pickled, dtype=np.uint8))]

    def _number(self, array: np.ndarray) -> int:
        """An array that several objects share is stored once."""
        if id(array) not in self._numbers:
            self._numbers[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return self._numbers[id(array)]


class Unpacker:
    def __init__(self, arrays: list[np.ndarray], source: str, trust: bool) -> None:
        self.arrays, self.source, self.trust = arrays, source, trust

    def unpack(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case ["scalar", dtype, value]:
                return np.dtype(dtype).type(value)
            case ["objects", values]:
                return np.array(self.unpack(values), dtype=object)
            case ["array", number]:
                return self.arrays[number]
            case [tag, *parts] if tag in _SPARSE:
                *arrays, shape = map(self.unpack, parts)
                return _SPARSE[tag](tuple(arrays), shape=shape)
            case [tag, *items] if tag in _CONTAINERS:
                return _CONTAINERS[tag](map(self.unpack, items))
            case ["dict", keys, values]:
                return dict(zip(self.unpack(keys), self.unpack(values), strict=True))
            case ["object", name, state]:
                return self._object(name, {key: self.unpack(state[key]) for key in state})
            case ["unfitted", name, changed]:
                learner = _UNFITTED[name]()
                known = learner.get_params()
                return learner.set_params(
                    **{key: value for key, value in self.unpack(changed).items() if key in known}
                )
            case ["loss", name] if "." not in name:
                return resolve(name)
            case ["costs", prices]:
                return costs(*self.unpack(prices))
            case ["pickle", place, number]:
                return self._unpickled(place, self.arrays[number])
        raise ValueError("not a packed value")

    def _object(self, name: str, state: dict[str, Any]) -> Any:
        if name not in CLASSES:
            raise InputError(f"{self.source} holds a '{name}', unknown here. Upgrade mlregret.")
        # A loss given as module.function is imported and called when the model predicts.
        if isinstance(state.get("loss"), str) and "." in state["loss"]:
            self._require_trust(state["loss"])
        module, _, attribute = CLASSES[name].rpartition(".")
        kind = getattr(import_module(f"mlregret.{module}"), attribute)
        if issubclass(kind, tuple):
            return kind(**state)
        instance = object.__new__(kind)
        instance.__setstate__(state) if kind in DECLARATIONS else vars(instance).update(state)
        return instance

    def _unpickled(self, place: str, pickled: np.ndarray) -> Any:
        self._require_trust(place)
        try:
            return pickle.loads(pickled.tobytes())
        except Exception as error:
            raise InputError(f"{self.source}: cannot load its {place} ({error})") from error

    def _require_trust(self, what: str) -> None:
        if not self.trust:
            raise InputError(
                f"{self.source} holds {what}, which is not built in, so loading it runs code. If "
                "you trust whoever made the file, pass --trust (in Python, trust=True)."
            )


def _csr_parts(matrix: Any) -> tuple[Any, ...]:
    return matrix.data, matrix.indices, matrix.indptr, matrix.shape


def _is_built_in(loss: Loss) -> bool:
    try:
        return "." not in loss.name and resolve(loss.name) is loss
    except InputError:
        return False
