"""From a learner's name and parameters in the config to a scikit-learn estimator."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError


def own_modules_folder() -> str:
    """Where a user's own learners may be: the folder in which the command was given."""
    return os.environ.get("MLREGRET_LEARNERS") or str(Path.cwd())


def build_learner(spec: dict[str, Any], seed: int | None = None) -> Any:
    """Any `random_state` that the config leaves open becomes `seed`."""
    name = spec["learner"]
    if own_modules_folder() not in sys.path:
        sys.path.append(own_modules_folder())
    module, _, attribute = name.rpartition(".")
    try:
        constructor = getattr(import_module(module), attribute)
    except Exception as error:
        raise InputError(
            f"cannot import the learner '{name}' ({error}); give it as module.Class"
        ) from error
    if not all(hasattr(constructor, method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            f"'{name}' is not a scikit-learn classifier: it lacks fit, predict or get_params"
        )
    parameters = {
        key: build_learner(value) if isinstance(value, dict) and "learner" in value else value
        for key, value in spec.get("parameters", {}).items()
    }
    try:
        learner = constructor(**parameters)
    except TypeError as error:
        raise InputError(f"the learner '{name}' refuses its parameters: {error}") from error
    open_seeds = [
        key
        for key, value in learner.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    return learner.set_params(**dict.fromkeys(open_seeds, seed)) if open_seeds else learner
