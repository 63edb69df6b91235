"""Short, safe names for files; and objects from the names that a config gives."""

import hashlib
import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError


def fingerprint(content: object) -> str:
    """Return a short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]


def slug(name: str) -> str:
    """Return a form of a name that is safe in any path, wildcard or cluster command."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return name if safe == name else f"{safe}-{fingerprint(name)}"


def find_own_modules() -> None:
    """Let Python import a user's modules from the folder in which the command was given."""
    folder = os.environ.get("MLREGRET_LEARNERS") or str(Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)


def imported(name: str, role: str) -> Any:
    """Import the object called `module.Name`. `role` says what it is for, in an error."""
    find_own_modules()
    module, _, attribute = name.rpartition(".")
    try:
        return getattr(import_module(module), attribute)
    except Exception as error:
        raise InputError(
            f"cannot import the {role} '{name}' ({error}); give it as module.Name"
        ) from error
