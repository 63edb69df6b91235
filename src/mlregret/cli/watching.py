"""Running a command's work, while showing its progress and its messages."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial

from mlregret.core.errors import InputError
from mlregret.workflow.display import PREFIX, Display, duration
from mlregret.workflow.messages import Message, forwarded_to
from mlregret.workflow.progress import Activity
from mlregret.workflow.worker import HAS_WORKERS, run_here, run_in_worker

# A fork spares the worker its imports, but macOS's system libraries may crash in a forked process.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def watch(about: str, work: Callable[[], object]) -> int:
    """Do the work, and return the exit status 0 or raise its failure as an InputError.

    It is done in a worker where there are any, so that Ctrl-C stops even a compiled loop. `work`
    must be picklable. `about` names it in the line of progress.
    """
    watcher = _Watcher(about)
    if sys.stdout is sys.stderr:  # as when the output is piped, which a spawned worker cannot know
        work = partial(_printing_to_stderr, work)
    try:
        if HAS_WORKERS:
            failure = run_in_worker(
                work, watcher.listen, start=_START_METHOD, after_start=watcher.start
            )
        else:
            watcher.start()
            with forwarded_to(watcher.listen):
                failure = run_here(work)
    finally:
        watcher.stop()
    if failure:
        raise InputError(failure.text)
    return 0


def _printing_to_stderr(work: Callable[[], object]) -> None:
    with redirect_stdout(sys.stderr):
        work()


class _Watcher:
    """Shows one piece of work's messages as they come, and its progress at intervals."""

    _display: Display
    _activity: Activity  #: how far the work has come
    _forecast: float  #: the seconds that the work expects to take in all; 0 until it says
    _ticker: threading.Thread  #: shows the progress
    _ended: threading.Event  #: stops the ticker
    _said: set[str]  #: work that reads a file twice need not say everything twice

    def __init__(self, about: str) -> None:
        self._display = Display()
        self._activity = Activity(about)
        self._forecast = 0.0
        self._ticker = threading.Thread(target=self._show_progress, daemon=True)
        self._ended = threading.Event()
        self._said = set()

    def start(self) -> None:
        """Begin to show progress. This starts a thread, so any fork must come first."""
        self._ticker.start()

    def listen(self, message: Message) -> None:
        """Take in a message from the work, and show it if it is meant for the user."""
        self._activity.hear(message)
        if message.kind == "forecast":
            seconds_left = message.share
            self._forecast = self._elapsed() + seconds_left
        elif message.kind == "say" and message.text not in self._said:
            self._said.add(message.text)
            self._display.say(PREFIX + " ".join(message.text.splitlines()))

    def stop(self) -> None:
        """Show no more progress, and take the bar off the terminal."""
        self._ended.set()
        if self._ticker.is_alive():
            self._ticker.join()
        self._display.close()

    def _elapsed(self) -> float:
        return time.monotonic() - self._activity.started

    def _show_progress(self) -> None:
        while not self._ended.wait(self._display.interval):
            elapsed = self._elapsed()
            left = self._activity.seconds_left(self._forecast)
            text = f"{self._activity}; about {duration(left)} left"
            self._display.status(text, share=elapsed / (elapsed + left))
