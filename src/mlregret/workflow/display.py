"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import re
import sys
from typing import Any

PREFIX = "mlregret: "
SECONDS_BETWEEN_LINES = 20
#: Starts the name of a temporary folder with a pipe's content. Messages name the pipe alone.
PIPE_FOLDER = "mlregret-pipe-"
#: Such a folder's whole path: /tmp/mlregret-pipe-x7/ or C:\Temp\mlregret-pipe-x7\.
_PIPE_FOLDER_PATH = re.compile(rf"(?<!\S)(?:/|\w:\\)\S*[/\\]{PIPE_FOLDER}\w+[/\\]")


def duration(seconds: float) -> str:
    """Spell a time as roughly as a forecast deserves: "35 s", "12 min" or "1.6 h"."""
    if seconds < 90:
        rounded = 5 * round(seconds / 5)
        return f"{max(rounded, 5)} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Display:
    """Shows messages and progress on stderr, so that neither runs into the other."""

    draws_bar: bool  #: whether stderr is a terminal
    _bar: Any  #: rich's `Progress`, while one is shown

    def __init__(self) -> None:
        self.draws_bar = sys.stderr.isatty()
        self._bar = None

    @property
    def interval(self) -> float:
        """Return the seconds between calls of `status`."""
        return 0.5 if self.draws_bar else SECONDS_BETWEEN_LINES

    def say(self, text: str) -> None:
        """Print a line that stays, above any bar."""
        text = _PIPE_FOLDER_PATH.sub("", text)
        if self._bar:
            self._bar.console.out(text, highlight=False)
        else:
            print(text, file=sys.stderr, flush=True)

    def status(self, text: str, share: float) -> None:
        """Show what is under way, and the share that is done. An empty text hides the bar."""
        if not self.draws_bar:
            self.say(text)
        elif not text:
            self.close()
        else:
            self._bar = self._bar or _new_bar()
            (task,) = self._bar.task_ids
            self._bar.update(task, description=text, completed=share, refresh=True)

    def close(self) -> None:
        """Take the bar off the terminal."""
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
