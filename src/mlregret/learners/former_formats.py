"""What the model files and pickles of earlier releases lack, and how to make up for it.

The numbers here are those that the releases had in their code. They must never change.
"""

from collections.abc import Callable
from typing import Any

State = dict[str, Any]

#: By a class's stored name, the values of attributes that an older file does not hold.
_MISSING: dict[str, State] = {}
#: By a class's stored name, a function that rearranges an older state and leaves a newer alone.
_REARRANGED: dict[str, Callable[[State], State]] = {}


def upgraded(name: str, state: State) -> State:
    """Return the stored state of an object of any release, as this release would have stored it."""
    return _MISSING.get(name, {}) | _REARRANGED.get(name, dict)(dict(state))
