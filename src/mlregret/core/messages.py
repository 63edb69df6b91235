"""What the library tells its user. The commands and the workflow decide how it is shown."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("mlregret")


class InputWarning(UserWarning):
    """The input was used, but may not be what its owner meant."""


def say(message: str) -> None:
    """Report a choice that was made for the user, such as how a column was read."""
    LOGGER.info(message)


def warn(message: str) -> None:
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
