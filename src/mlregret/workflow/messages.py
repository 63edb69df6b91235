"""What a piece of work tells the process that shows its progress."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from mlregret.core.messages import LOGGER, InputWarning, with_flags

_SECONDS_BETWEEN_PROGRESS = 0.2


class Message(NamedTuple):
    """One report from a piece of work."""

    #: "say", "result", "stage", "progress", "forecast"; or, at the end, "failure" or "missing".
    kind: str
    text: str
    share: float = 0.0  #: done so far; of a forecast, its seconds


def report(kind: str, text: str, share: float = 0.0) -> None:
    """Send a `Message` with these fields to whoever watches this work."""
    LOGGER.info(text, extra={"kind": kind, "share": share})


@contextmanager
def forwarded_to(listen: Callable[[Message], None]) -> Iterator[None]:
    """Hand `listen` the library's messages, progress and warnings on input, inside the block."""
    forwarder = _Forwarder(listen)
    level = LOGGER.level
    propagates = LOGGER.propagate
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, InputWarning):
            report("say", f"warning: {message}")
        else:
            show_others(message, category, *place, **more)

    LOGGER.addHandler(forwarder)
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = False
    warnings.showwarning = show
    try:
        yield
    finally:
        warnings.showwarning = show_others
        LOGGER.propagate = propagates
        LOGGER.setLevel(level)
        LOGGER.removeHandler(forwarder)


class _Forwarder(logging.Handler):
    """Turns log records into messages, and drops progress that comes too fast to be shown."""

    _listen: Callable[[Message], None]
    _last_progress: float  #: when progress was last passed on

    def __init__(self, listen: Callable[[Message], None]) -> None:
        super().__init__()
        self._listen = listen
        self._last_progress = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        """Pass the record on, with a command's flags in place of Python's keywords."""
        # The library's own records name no kind.
        default_kind = "progress" if hasattr(record, "share") else "say"
        kind = getattr(record, "kind", default_kind)
        if kind == "progress":
            if time.monotonic() < self._last_progress + _SECONDS_BETWEEN_PROGRESS:
                return
            self._last_progress = time.monotonic()
        text = with_flags(record.getMessage())
        self._listen(Message(kind, text, getattr(record, "share", 0.0)))
