"""What the library tells its user. The commands and the workflow decide how it is shown.

A message names an option as Python has it, in backticks: `ignore=`, or `blank='no'` with a value.
A command shows these as its flags, --ignore and --blank no.
"""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("mlregret")
_KEYWORD = re.compile(r"`([a-z_]+)=([^`]*)`")


class InputWarning(UserWarning):
    """The input was used, but may not be what its owner meant."""


def say(message: str) -> None:
    """Report a choice that was made for the user, such as how a column was read."""
    LOGGER.info(message)


def warn(message: str) -> None:
    """Warn that the input was used, but may not be what its owner meant."""
    warnings.warn(message, InputWarning, stacklevel=3)


def progress(task: str, done: float, total: float) -> None:
    """Report how far a task has come. It is cheap enough to call for every block of rows."""
    LOGGER.debug(task, extra={"share": done / total if total else 1.0})


@contextmanager
def without_progress() -> Iterator[None]:
    """Silence the progress of one piece of a task, which would pass for that of the whole."""
    level = LOGGER.level
    LOGGER.setLevel(max(LOGGER.getEffectiveLevel(), logging.INFO))
    try:
        yield
    finally:
        LOGGER.setLevel(level)


def with_flags(message: str) -> str:
    """Return the message with each keyword written as a command's flag.

    >>> with_flags("give `tag_format='pipe'`, `header=False` or `ignore=`")
    'give --tag-format pipe, --no-header or --ignore'
    """
    return _KEYWORD.sub(_as_flag, message)


def _as_flag(keyword: re.Match[str]) -> str:
    name = keyword[1].replace("_", "-")
    value = keyword[2].strip("'")
    if value == "False":
        return f"--no-{name}"
    return f"--{name}" if value in ("", "True") else f"--{name} {value}"
