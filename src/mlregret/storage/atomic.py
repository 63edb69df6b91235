"""Writing files whole or not at all."""

import csv
import hashlib
import io
import json
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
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
        with ExitStack() as until_renamed:
            stream = _open_nameless(target.parent)
            if stream:
                scratch = Path(f"/proc/self/fd/{stream.fileno()}")
            else:
                scratch = partial
                until_renamed.enter_context(_removed_if_killed(partial))
                stream = partial.open("wb")
            with stream:
                _copy_permissions(target, stream)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                for witness in WITNESSES:
                    witness(scratch)
                if scratch != partial:
                    partial.unlink(missing_ok=True)
                    # Only with some src_dir_fd does Python link the file that /proc points to.
                    os.link(scratch, partial, src_dir_fd=stream.fileno())
            partial.replace(target)  # once it is closed, as Windows renames no open file
    except OSError as error:
        error.filename = str(Path(path))
        raise
    finally:
        partial.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> IO[bytes] | None:
    """Open a file that has no name, and so vanishes if this process is killed."""
    try:
        descriptor = os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except (AttributeError, OSError):  # macOS, Windows and NFS have no nameless files
        return None
    return os.fdopen(descriptor, "wb")


@contextmanager
def _removed_if_killed(path: Path) -> Iterator[None]:
    """Have a shell stand by, which removes the file if this process dies inside the block."""
    # The shell waits for a line, or for the end of input that our death brings.
    command = ["/bin/sh", "-c", 'read line || rm -f -- "$0"', str(path)]
    try:
        shell = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    except FileNotFoundError:  # Windows has none, so there a killed writer leaves its file
        shell = None
    try:
        yield
    finally:
        if shell:
            shell.communicate(b"\n")


def _copy_permissions(replaced: Path, stream: IO[bytes]) -> None:
    """Give the new file the mode and group of the one that it replaces, if there is one."""
    if not hasattr(os, "fchown"):  # on Windows, a new file takes its folder's permissions
        return
    with suppress(FileNotFoundError, PermissionError):
        status = replaced.stat()
        os.fchmod(stream.fileno(), status.st_mode)
        os.fchown(stream.fileno(), -1, status.st_gid)


def write_text(path: StrPath, text: str) -> None:
    """Replace the file by this text, in UTF-8."""
    with atomic(path) as stream:
        stream.write(text.encode())


def write_json(path: StrPath, content: object) -> None:
    """Replace the file by this content, as indented JSON."""
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Return the rows as CSV whose text cells stay text in a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(guarded, row) for row in rows)
    return text.getvalue()


def guarded(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_GUARDED_STARTS) else cell


def unguarded(cell: str) -> str:
    """Return the text that `csv_text` was given for this cell."""
    return cell.removeprefix("'")


def sha256(path: StrPath) -> str:
    """Return the checksum of the file's content, in hexadecimal."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
