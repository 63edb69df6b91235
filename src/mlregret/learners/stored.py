"""How a class declares what a model file keeps of it."""

from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple, TypeVar

from mlregret.learners.former_formats import upgraded

Class = TypeVar("Class", bound=type)


class Declaration(NamedTuple):
    name: str  #: of the class, in a model file
    attributes: dict[str, str]  #: by their keys in a model file


DECLARATIONS: dict[type, Declaration] = {}


def stored(name: str, *attributes: str, **renamed: str) -> Callable[[Class], Class]:
    """Declare a class's name in model files, and the attributes that predicting needs.

    The list must hold every constant that predicting uses, so `fit` copies those to attributes.
    What a base class declares is inherited, and an estimator's parameters are always kept. Names
    and keys never change: when an attribute is renamed, declare it as `old_key="new_attribute"`.
    """

    def declare(kind: Any) -> Any:
        keys = [*signature(kind).parameters] if hasattr(kind, "get_params") else []
        known = {key: key for key in (*keys, *attributes)} | renamed
        for base in kind.__mro__:
            known = (DECLARATIONS[base].attributes if base in DECLARATIONS else {}) | known
        DECLARATIONS[kind] = Declaration(name, known)

        def restore(instance: object, state: dict[str, Any]) -> None:
            vars(instance).update({known.get(k, k): v for k, v in upgraded(name, state).items()})

        if not issubclass(kind, tuple):
            kind.__setstate__ = restore  # pickles are restored in the same way
        return kind

    return declare


def state_of(instance: Any) -> dict[str, Any]:
    """Return the declared attributes that the instance has, by their keys in a model file."""
    values = instance._asdict() if isinstance(instance, tuple) else vars(instance)
    declared = DECLARATIONS[type(instance)].attributes
    return {key: values[name] for key, name in sorted(declared.items()) if name in values}
