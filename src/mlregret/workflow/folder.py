"""A results folder: no file of the user's is lost, and no old table passes for new."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from mlregret.core.errors import InputError
from mlregret.storage.atomic import write_json, write_text
from mlregret.storage.receipts import Receipts
from mlregret.workflow.job import LOG_START

if TYPE_CHECKING:
    from filelock import BaseFileLock

#: What a run keeps for itself, under the working folder.
STATE = Path(".snakemake", "mlregret")
#: From this run's failed jobs, which may be on other machines, for the message at its end.
NOTES = STATE / "notes"
_OUTDATED = "OUTDATED.txt"


def lock() -> "BaseFileLock":
    """Lock the working folder. Unlike Snakemake's lock, this ends with even a killed process."""
    from filelock import FileLock, Timeout  # slow to import, and no job needs it

    STATE.mkdir(parents=True, exist_ok=True)
    held = FileLock(STATE / "lock", thread_local=False)
    try:
        held.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another run is at work in {Path.cwd()}; run the same command when it has ended"
        ) from None
    return held


def start_of_records() -> str:
    """Return a marker file, for the first jobs' input.

    It is new whenever Snakemake has lost its records of the settings, without which it would take
    any old result for current.
    """
    marker = STATE / "records-start"
    if not marker.exists():
        write_text(marker, "")
    return str(marker)


class ResultsFolder:
    """The folder that a run writes to, with its record of what in it is ours and current."""

    path: Path
    receipts: Receipts  #: for the files that we wrote there

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.receipts = Receipts(self.path / ".mlregret" / "receipts")

    def check_overwriting(self, outputs: Iterable[str], logs: Iterable[str]) -> None:
        """Refuse to go on if one of these files is there already, and is not ours."""
        self.receipts.adopt(self.path)
        foreign = [*filter(self.receipts.is_foreign, outputs), *filter(_is_foreign_log, logs)]
        if foreign:
            paths = shlex.join(str(Path(path).absolute()) for path in foreign)
            raise InputError(
                f"this run would overwrite {', '.join(foreign)}, which mlregret did not write or "
                "which has been changed since. Choose another folder (--out, or the config key "
                f"results), move it away, or run the same command again after: rm {paths}"
            )

    def mark_outdated(self, current: Iterable[str], settings: str) -> list[str]:
        """Note which tables belong to these settings, and list the others beside them.

        `current` are the run's files, and `settings` a fingerprint. Return the others' names.
        """
        record = self.path / ".mlregret" / "tables.json"
        tables = self.path / "tables"
        made_under = json.loads(record.read_bytes()) if record.exists() else {}
        fresh = [path.name for path in map(Path, current) if path.parent == tables]
        if not fresh:
            return []
        made_under |= dict.fromkeys(fresh, settings)
        write_json(record, made_under)
        outdated = [
            path.name
            for path in self._ours(sorted(tables.iterdir()))
            if made_under.get(path.name) != settings and path.name != _OUTDATED
        ]
        self._write_notice(tables / _OUTDATED, outdated)
        return outdated

    def tables_besides(self, names: Iterable[str]) -> list[str]:
        """Name our tables in the folder, other than these."""
        found = {path.stem for path in self._ours(self.path.glob("tables/*.csv"))}
        return sorted(found - set(names))

    def _ours(self, paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if not self.receipts.is_foreign(path)]

    def _write_notice(self, notice: Path, outdated: list[str]) -> None:
        if self.receipts.is_foreign(notice):
            return
        notice.unlink(missing_ok=True)
        if outdated:
            heading = "Left by an earlier run, under other settings than the rest:"
            write_text(notice, "\n".join([heading, *outdated, ""]))
            self.receipts.issue(notice)


def _is_foreign_log(path: str) -> bool:
    text = Path(path).read_text("utf-8", errors="replace") if Path(path).is_file() else ""
    # Releases before LOG_START ended a log in one of these ways.
    is_old = text.endswith("done\n") or "Traceback" in text or "Warning" in text
    return bool(text) and not text.startswith(LOG_START) and not is_old
