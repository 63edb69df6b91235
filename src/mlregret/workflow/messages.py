"""What a worker tells the process that started it."""

from typing import NamedTuple

from mlregret.core.messages import LOGGER


class Message(NamedTuple):
    #: "say", "result", "stage", "progress", "forecast"; or, at the end, "failure" or "missing".
    kind: str
    text: str
    share: float = 0.0  #: done so far; of a forecast, its seconds


def report(kind: str, text: str, share: float = 0.0) -> None:
    LOGGER.info(text, extra={"kind": kind, "share": share})
