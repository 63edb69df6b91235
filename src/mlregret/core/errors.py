"""The errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches

from mlregret.core.messages import with_flags


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message says which, and what to do."""


class Unavailable(InputError):
    """No mirror and no URL gave a data file."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a hint to append to a message about an unknown name."""
    matches = get_close_matches(word, list(known), n=1)
    return f" (did you mean '{matches[0]}'?)" if matches else ""


def explain(error: Exception) -> str:
    """Return the error's cause, for a command's message of one line."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, InputError):
        return with_flags(str(error))
    return f"{type(error).__name__}: {error}"
