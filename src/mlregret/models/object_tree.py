"""Fitted estimators as JSON and arrays, and back, without running any code that the data names.

A number, text, truth value or None stands for itself. Anything else is `[tag, ...]`.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from mlregret.core.array_checks import check_csr
from mlregret.core.errors import InputError
from mlregret.core.measures import Loss, costs, resolve
from mlregret.core.measures.per_label import prices_of
from mlregret.learners.saving.stand_ins import stand_in_for
from mlregret.learners.saving.stored import DECLARATIONS, State, state_of

#: Modules of `mlregret.learners`, imported in turn until a stored name is known. A class that one
#: of them imports needs no entry.
_MODULES = (
    "joint.model",
    "baselines.linear",
    "preprocessing",
    "baselines.relevance",
    "baselines.lp_plus",
    "svm.pairwise",
    "rules",
    "chain.greedy",
    "baselines.rakel",
    "baselines.mlknn",
    "baselines.constant",
    "baselines.adapter",
)
#: A method's unfitted `estimator` takes no part in predicting, but lets it be fitted again.
_UNFITTED = {"LogisticRegression": LogisticRegression, "DummyClassifier": DummyClassifier}
_CONTAINERS = {"list": list, "tuple": tuple}
_SPARSE = {"csr_array": sparse.csr_array, "csr_matrix": sparse.csr_matrix}


class Packer:
    """Turns objects into JSON data, and collects their arrays."""

    def __init__(self) -> None:
        self.arrays: list[NDArray] = []
        self._numbers: dict[int, int] = {}

    def pack(self, value: Any) -> Any:
        """Return the value as JSON data, and add its arrays to `self.arrays`."""
        value = stand_in_for(value)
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
            parts = value.data, value.indices, value.indptr, value.shape
            return [kind.__name__, *map(self.pack, parts)]
        if kind in _CONTAINERS.values():
            return [kind.__name__, *map(self.pack, value)]
        if kind is dict:
            return ["dict", self.pack(list(value)), self.pack(list(value.values()))]
        if kind is np.random.RandomState:
            return None  # A fit has drawn all that its predictions need.
        return self._object(value)

    def _object(self, value: Any) -> list[Any]:
        """Handle an object that is no plain value or container."""
        kind = type(value)
        place = f"{kind.__module__}.{kind.__qualname__}"
        if kind in DECLARATIONS:
            state = {key: self.pack(item) for key, item in state_of(value).items()}
            if _is_ours(kind):
                return ["object", DECLARATIONS[kind].name, state]
            return ["outside", DECLARATIONS[kind].name, kind.__module__, kind.__qualname__, state]
        if kind in _UNFITTED.values() and not hasattr(value, "classes_"):
            defaults = kind().get_params()
            changed = {k: v for k, v in value.get_params().items() if repr(v) != repr(defaults[k])}
            return ["unfitted", kind.__name__, self.pack(changed)]
        if isinstance(value, Loss) and _is_named(value):
            return ["loss", value.name]
        if isinstance(value, Loss) and (prices := prices_of(value)) is not None:
            return ["costs", self.pack(prices)]
        try:
            pickled = pickle.dumps(value, protocol=5)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(f"cannot save the model's {place}: {error}") from error
        return ["pickle", place, self._number(np.frombuffer(pickled, dtype=np.uint8))]

    def _number(self, array: NDArray) -> int:
        """Return the array's number in the file. An array that objects share is stored once."""
        if id(array) not in self._numbers:
            self._numbers[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return self._numbers[id(array)]


class Unpacker:
    """Rebuilds objects from JSON data and arrays."""

    def __init__(self, array: Callable[[int], NDArray], source: str, trust: bool) -> None:
        """`array` reads an array by its number, so that one which nothing uses is never read."""
        self.array = array
        self.source = source
        self.trust = trust

    def unpack(self, node: Any) -> Any:
        """Rebuild the value that `Packer.pack` turned into this node."""
        match node:
            case None | bool() | int() | float() | str():
                return node
            case ["scalar", dtype, value] if np.dtype(dtype).kind in "biufU":
                return np.dtype(dtype).type(value)
            case ["objects", values]:
                return np.array(self.unpack(values), dtype=object)
            case ["array", number]:
                return self.array(number)
            case [tag, *parts] if tag in _SPARSE:
                data, indices, indptr, shape = map(self.unpack, parts)
                check_csr(data, indices, indptr, shape)
                return _SPARSE[tag]((data, indices, indptr), shape=shape)
            case [tag, *items] if tag in _CONTAINERS:
                return _CONTAINERS[tag](map(self.unpack, items))
            case ["dict", keys, values]:
                return dict(zip(self.unpack(keys), self.unpack(values), strict=True))
            case ["object", name, state]:
                return self._object(self._built_in_class(name), state)
            case ["outside", name, module, qualified_name, state]:
                return self._object(self._outside_class(name, module, qualified_name), state)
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
                return self._unpickled(place, self.array(number))
        raise ValueError("not a packed value")

    def _built_in_class(self, name: str) -> type:
        waiting = list(_MODULES)
        while not (found := _declared_as(name, ours=True)):
            if not waiting:
                raise InputError(f"{self.source} holds a '{name}', unknown here. Upgrade mlregret.")
            import_module(f"mlregret.learners.{waiting.pop(0)}")
        return found[-1]

    def _outside_class(self, name: str, module: str, qualified_name: str) -> type:
        """Find the class by its declared name. Of several, prefer that of the same module."""
        if self.trust and not _declared_as(name, ours=False):
            with suppress(ModuleNotFoundError):
                import_module(module)
        if not (found := _declared_as(name, ours=False)):
            raise InputError(
                f"{self.source} holds a {module}.{qualified_name}. Import its module, {module}, "
                "before you load the model. With `trust=True` it is imported "
                "for you, if Python can find it."
            )
        return sorted(found, key=lambda kind: kind.__module__ == module)[-1]

    def _object(self, kind: type[Any], packed: State) -> object:
        """Rebuild an object of a declared class, and let it check its state."""
        state = {key: self.unpack(node) for key, node in packed.items()}
        # A loss given as module.function is imported and called when the model predicts.
        if isinstance(state.get("loss"), str) and "." in state["loss"]:
            self._require_trust(state["loss"])
        if issubclass(kind, tuple):
            fields = DECLARATIONS[kind].attributes
            instance = kind(**{fields[key]: value for key, value in state.items()})
        else:
            instance = object.__new__(kind)
            instance.__setstate__(state)
        if hasattr(kind, "check_stored") and not _is_unfitted(instance):
            kind.check_stored(instance)
        return instance

    def _unpickled(self, place: str, pickled: NDArray) -> Any:
        self._require_trust(place)
        try:
            return pickle.loads(pickled.tobytes())
        except Exception as error:
            raise InputError(f"{self.source}: cannot load its {place} ({error})") from error

    def _require_trust(self, what: str) -> None:
        if not self.trust:
            raise InputError(
                f"{self.source} holds {what}, which is not built in, so loading it runs code. If "
                "you trust whoever made the file, pass `trust=True`."
            )


def _is_unfitted(instance: object) -> bool:
    """Say whether this is an estimator that holds only its parameters."""
    if not isinstance(instance, BaseEstimator):
        return False
    return not any(name.endswith("_") for name in vars(instance))


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("mlregret.")


def _declared_as(name: str, ours: bool) -> list[type]:
    """Return the classes, of this package or from outside it, that declare this name."""
    return [k for k, known in DECLARATIONS.items() if known.name == name and _is_ours(k) == ours]


def _is_named(loss: Loss) -> bool:
    """Say whether the loss is built in, so that its name is enough to store it."""
    try:
        return "." not in loss.name and resolve(loss.name) is loss
    except InputError:
        return False
