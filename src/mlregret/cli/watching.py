"""Running a command's work in a worker, while this process shows its progress."""

import threading
import time
from collections.abc import Callable

from mlregret.core.errors import InputError
from mlregret.workflow.display import PREFIX, Display, duration
from mlregret.workflow.messages import Message
from mlregret.workflow.progress import Activity
from mlregret.workflow.worker import run_in_worker


def watch(about: str, work: Callable[[], object]) -> int:
    display = Display()
    activity = Activity(about)
    ended = threading.Event()
    forecast = 0.0

    def listen(message: Message) -> None:
        nonlocal forecast
        activity.hear(message)
        if message.kind == "forecast":
            forecast = time.monotonic() - activity.started + message.share
        elif message.kind == "say":
            display.say(PREFIX + " ".join(message.text.splitlines()))

    def show() -> None:
        while not ended.wait(display.interval):
            elapsed = time.monotonic() - activity.started
            left = activity.seconds_left(forecast)
            display.status(f"{activity}; about {duration(left)} left", elapsed / (elapsed + left))

    ticker = threading.Thread(target=show, daemon=True)
    try:
        failure = run_in_worker(work, listen, start="fork", after_fork=ticker.start)
    finally:
        ended.set()
        if ticker.is_alive():
            ticker.join()
        display.close()
    if failure:
        raise InputError(failure.text)
    return 0
