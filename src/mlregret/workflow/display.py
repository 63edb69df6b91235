"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import re
import sys
from typing import Any

PREFIX = "mlregret: "
SECONDS_BETWEEN_LINES = 20
#: Starts the name of a temporary folder with a pipe's content. Messages name the pipe alone.
PIPE_FOLDER = "mlregret-pipe-"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5 * round(seconds / 5), 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Display:
    def __init__(self) -> None:
        self.draws_bar = sys.stderr.isatty()
        self._bar: Any = None

    @property
    def interval(self) -> float:
        """Return the seconds between calls of `status`."""
        return 0.5 if self.draws_bar else SECONDS_BETWEEN_LINES

    def say(self, text: str) -> None:
        text = re.sub(rf"(?<!\S)/\S*/{PIPE_FOLDER}\w+/", "", text)
        if self._bar:
            self._bar.console.out(text, highlight=False)
        else:
            print(text, file=sys.stderr, flush=True)

    def status(self, text: str, share: float) -> None:
        if not self.draws_bar:
            self.say(text)
        elif not text:
            self.close()
        else:
            self._bar = self._bar or _new_bar()
            self._bar.update(self._bar.task_ids[0], description=text, completed=share, refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn
    from rich.table import Column

    wrapping = Column(ratio=1, no_wrap=False)
    bar = Progress(
        BarColumn(bar_width=16),
        TextColumn("{task.description}", markup=False, table_column=wrapping),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        expand=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=1)
    bar.start()
    return bar
