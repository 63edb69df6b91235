"""How a class declares what a model file keeps of it."""

from collections.abc import Callable
from inspect import signature
from typing import NamedTuple, TypeVar

from mlregret.learners.saving.former_formats import State, upgraded

Class = TypeVar("Class", bound=type)


class Declaration(NamedTuple):
    """What a model file calls a class, and which of its attributes the file keeps."""

    name: str  #: of the class, in a model file
    attributes: dict[str, str]  #: by their keys in a model file


#: Of every class with `@stored` whose module has been imported.
DECLARATIONS: dict[type, Declaration] = {}


def stored(name: str, *attributes: str, **renamed: str) -> Callable[[Class], Class]:
    """Declare a class's name in model files, and the attributes that predicting needs.

    The list must hold every constant that predicting uses, so `fit` copies those to attributes.
    What a base class declares is inherited, and an estimator's parameters are always kept. Names
    and keys never change: when an attribute is renamed, declare it as `old_key="new_attribute"`.

    If the class has a method `check_stored`, loading a fitted instance calls it, and refuses the
    file if it raises ValueError. It must check every index and length that compiled code follows.
    """

    def declare(kind: Class) -> Class:
        bases = [DECLARATIONS[base] for base in kind.__mro__[1:] if base in DECLARATIONS]
        parameters = signature(kind).parameters if hasattr(kind, "get_params") else {}
        by_key = {key: key for key in (*parameters, *attributes)}
        for base in reversed(bases):
            by_key |= base.attributes
        by_key |= renamed
        DECLARATIONS[kind] = Declaration(name, by_key)

        def restore(instance: object, state: State) -> None:
            for declaration in (DECLARATIONS[kind], *bases):
                state = upgraded(declaration.name, state)
            for key, value in state.items():
                vars(instance)[by_key.get(key, key)] = value

        if not issubclass(kind, tuple):
            # Pickles are restored in the same way.
            kind.__setstate__ = restore  # type: ignore[attr-defined]
        return kind

    return declare


def state_of(instance: object) -> State:
    """Return the declared attributes that the instance has, by their keys in a model file."""
    values = instance._asdict() if hasattr(instance, "_asdict") else vars(instance)
    declared = DECLARATIONS[type(instance)].attributes
    return {key: values[name] for key, name in sorted(declared.items()) if name in values}
