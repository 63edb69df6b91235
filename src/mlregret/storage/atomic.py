"""Writing files whole or not at all."""

import csv
import hashlib
import io
import json
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

StrPath = str | os.PathLike[str]
#: Each is shown every complete file just before it takes its name.
WITNESSES: list[Callable[[Path], None]] = []

# A spreadsheet runs a cell that starts with one of these. The apostrophe keeps it text.
_GUARDED_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@contextmanager
def atomic(path: StrPath) -> Iterator[IO[bytes]]:
    """Open a binary stream whose content takes the name `path` only once it is complete."""
    target = Path(os.path.realpath(path))  # so that a symbolic link stays one
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with _scratch_file(partial) as (stream, scratch):
            with suppress(FileNotFoundError, PermissionError):
                os.fchmod(stream.fileno(), target.stat().st_mode)
                os.fchown(stream.fileno(), -1, target.stat().st_gid)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            for witness in WITNESSES:
                witness(scratch)
            if scratch != partial:
                partial.unlink(missing_ok=True)
                # Only with some src_dir_fd does Python link the file that /proc points to.
                os.link(scratch, partial, src_dir_fd=stream.fileno())
            partial.replace(target)
    except OSError as error:
        error.filename = str(Path(path))
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _scratch_file(partial: Path) -> Iterator[tuple[IO[bytes], Path]]:
    """Open a file that vanishes if this process is killed, and give a path to it."""
    try:
        nameless = os.open(partial.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except (AttributeError, OSError):  # macOS and NFS have no nameless files
        nameless = None
    if nameless is not None:
        with os.fdopen(nameless, "wb") as stream:
            yield stream, Path(f"/proc/self/fd/{nameless}")
        return
    # The shell waits for a line, or for the end of input that our death brings.
    command = ["/bin/sh", "-c", 'read line || rm -f -- "$0"', str(partial)]
    remover = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        with partial.open("wb") as stream:
            yield stream, partial
    finally:
        remover.communicate(b"\n")


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as stream:
        stream.write(text.encode())


def write_json(path: StrPath, content: object) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Return the rows as CSV whose text cells stay text in a spreadsheet."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(guarded, row) for row in rows)
    return text.getvalue()


def guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_GUARDED_STARTS) else cell


def unguarded(cell: str) -> str:
    """Return the text that `csv_text` was given for this cell."""
    return cell.removeprefix("'")


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
