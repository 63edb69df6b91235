"""What the model files and pickles of earlier releases lack, and how to make up for it.

The numbers here are those that the releases had in their code. They must never change.
"""

from collections.abc import Callable
from typing import Any

State = dict[str, Any]

#: By a class's stored name, the values of attributes that an older file does not hold.
_MISSING: dict[str, State] = {
    "joint": {"extra_members": ()},
    "joint_independent": {"extra_members": ()},
    "joint_label_layer": {"max_log_odds": 15},
    "joint_networks": {"ceiling": 16, "sure": 4},
    "joint_set_layer": {
        "max_candidates": 48,
        "max_scanned": 1000,
        "least_rest": 1e-6,
        "max_log_odds": 15,
    },
    "preprocessor": {"dense_cells": None, "levels_": {}, "texts_": {}},
    "scaler": {"text_weight": 30**0.5},
}


def _with_spellings(state: State) -> State:
    """Let its hash stand for each term, as format 2 kept no words."""
    if "terms_" in state and "spellings_" not in state:
        state["spellings_"] = "\n".join(f"#{term:x}" for term in state["terms_"].tolist())
    return state


#: By a class's stored name, a function that rearranges an older state and leaves a newer alone.
_REARRANGED: dict[str, Callable[[State], State]] = {"text_features": _with_spellings}


def upgraded(name: str, state: State) -> State:
    """Return the stored state of an object of any release, as this release would have stored it."""
    return _MISSING.get(name, {}) | _REARRANGED.get(name, dict)(dict(state))
