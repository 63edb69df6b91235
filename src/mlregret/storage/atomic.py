"""Writing files whole or not at all."""

import csv
import hashlib
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        for witness in WITNESSES:
            witness(partial)
        partial.replace(target)
    except OSError as error:
        error.filename = str(target)
        raise
    finally:
        partial.unlink(missing_ok=True)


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
