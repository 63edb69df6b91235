"""What a script is given, and the frame in which it runs."""

import runpy
import traceback
from collections.abc import Iterable
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlregret.core.locations import PROJECT
from mlregret.core.names import find_own_modules
from mlregret.storage.receipts import Receipts

#: Starts every log, by which it is known for ours.
LOG_START = "mlregret job\n"


class Files(list[str]):
    """A rule's files in order, and those that it names as attributes too."""

    def __init__(self, files: Iterable[str], named: Iterable[tuple[str, Iterable[str]]]) -> None:
        super().__init__(map(str, files))
        for name, paths in named:
            setattr(self, name, str(paths) if isinstance(paths, str) else list(map(str, paths)))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)  # as usual, but mypy now allows the names that rules give

    @property
    def named(self) -> dict[str, Any]:
        """Return the path, or the list of paths, for each name that the rule gave."""
        return vars(self)


@dataclass(frozen=True)
class Job:
    """One run of a script: the files that it reads and writes, and its settings."""

    input: Files
    output: Files
    settings: dict[str, Any]  #: a change in these reruns the job
    context: dict[str, Any]  #: what cannot change its result, such as limits and mirrors
    log: Path  #: takes whatever the script writes to stderr
    receipts: Receipts  #: get one for each file that the script writes

    def run(self) -> None:
        """Call `main` in the script."""
        find_own_modules()
        self.receipts.issue_from_now_on()
        with self.log.open("w", encoding="utf-8", buffering=1) as stream, redirect_stderr(stream):
            stream.write(LOG_START)
            try:
                script = runpy.run_path(str(script_path(self.settings["script"])))
                script["main"](self)
            except Exception:
                traceback.print_exc()
                raise
            stream.write("done\n")


def script_path(name: str) -> Path:
    """Return the file of the script that a rule names, such as fit_model."""
    return PROJECT / "scripts" / f"{name}.py"
