"""A text file, plain or gzipped, of bounded size."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.messages import progress

_BLOCK = 2**16
#: So many bytes of a file's start tell its format.
START_BYTES = 2**16
#: In characters, for a file that may have any size because it is read in blocks.
_LONGEST_ROW = 20_000_000
#: For any other file: the most that the csv module accepts as a limit on every platform.
_ANY_ROW = 2**31 - 1
#: Python's name for UTF-8 that may start with a byte-order mark, as Excel's does.
_WITH_MARK = dict.fromkeys(("utf-8", "utf8"), "utf-8-sig")


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def without_gz(path: Path) -> Path:
    """Return the name that a file has once it is unpacked: a.csv for a.csv.gz."""
    return path.with_suffix("") if _is_gzipped(path) else path


def first_bytes(path: Path) -> bytes:
    """Return enough bytes to tell the format; none if unreadable, which its reader will report."""
    with suppress(OSError, EOFError, zlib.error), _opener(path)(path, "rb") as stream:
        return stream.read(START_BYTES)
    return b""


def _opener(path: Path) -> Any:
    return gzip.open if _is_gzipped(path) else open


class TextFile:
    """A text file that can be read any number of times, and whose errors name it."""

    path: Path
    encoding: str
    limits: Limits
    size: int  #: in bytes, once unpacked
    longest_row: int  #: in characters; a row of this length is refused

    def __init__(self, path: Path, encoding: str, limits: Limits) -> None:
        self.path = path
        self.encoding = encoding
        self.limits = limits
        self.longest_row = _LONGEST_ROW if math.isinf(limits.file_mb) else _ANY_ROW
        self.size = self._measured_size()
        limits.check_size(self.size, path)
        if not self.size:
            raise self.error("the file is empty")

    def _measured_size(self) -> int:
        """Return the size. Where only reading shows it, read no further than past the limit."""
        with self._opened("rb") as stream:
            size = 0 if _is_gzipped(self.path) else self.path.stat().st_size
            if not size:
                while size <= self.limits.file_mb * 1e6 and (chunk := stream.read(_BLOCK)):
                    size += len(chunk)
        return size

    def stream(self) -> AbstractContextManager[TextIO]:
        """Open the text. A failure to unpack or decode it becomes an InputError."""
        return self._opened("rt", encoding=_WITH_MARK.get(self.encoding.lower(), self.encoding))

    def lines(self) -> Iterator[str]:
        """Yield each line with its end, and report the progress."""
        with self.stream() as stream:
            while block := stream.read(_BLOCK) + self._rest_of_line(stream):
                *lines, unended = block.split("\n")
                yield from (line + "\n" for line in lines)
                if unended:
                    yield unended
                progress(f"Reading {self.path.name}", stream.buffer.tell(), self.size)

    def blocks(self, size: int, skipped: int) -> Iterator[tuple[bytes, Iterator[str]]]:
        """Yield whole lines in UTF-8, about `size` bytes at a time, and the lines that follow.

        The first `skipped` lines are left out, as are any that the caller takes of those that
        follow, to finish a row.
        """
        with self.stream() as stream:
            lines = self.lines_of(stream)
            for _ in range(skipped):
                next(lines, None)
            while block := self._next_block(stream, size):
                yield block, lines
                progress(f"Reading {self.path.name}", stream.buffer.tell(), self.size)

    def _next_block(self, stream: TextIO, size: int) -> bytes:
        # Pieces that stay in the processor's cache decode two to four times as fast.
        piece_size = min(size, _BLOCK)
        pieces = []
        for _ in range(size // piece_size):
            piece = stream.read(piece_size)
            if not piece:
                break
            pieces.append(piece.encode())
        pieces.append(self._rest_of_line(stream).encode())
        return b"".join(pieces)

    def lines_of(self, stream: TextIO) -> Iterator[str]:
        """Give the lines that are left in an open `stream`, without reading ahead."""
        return iter(lambda: self._rest_of_line(stream), "")

    def _rest_of_line(self, stream: TextIO) -> str:
        line = stream.readline(self.longest_row)
        if len(line) == self.longest_row:
            raise self.too_long()
        return line

    def too_long(self, line: int | None = None) -> InputError:
        """Return the error for a row that has reached `longest_row`."""
        problem = f"a row is past the limit of {self.longest_row:,} characters; shorten it"
        return self.error(problem, line)

    def line_count(self) -> int:
        """Count the lines without decoding them, so that a file past a limit is refused at once."""
        with self._opened("rb") as stream:
            chunks = iter(lambda: stream.read(_BLOCK), b"")
            return sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in chunks)

    def check_rows(self, dense_columns: int = 0, header_lines: int = 0) -> None:
        """Refuse a file with too many rows or cells, in a format with a row on each line."""
        # A row or a cell takes at least a byte, so a small file needs no counting.
        if self.size > min(self.limits.rows, self.limits.dense_cells):
            self.limits.check_table(self.line_count() - header_lines, dense_columns, self.path)

    def error(self, problem: str, line: int | None = None) -> InputError:
        """Return an error that names this file, and the line if one is given."""
        place = f"{self.path}, line {line}" if line else self.path
        return InputError(f"{place}: {problem}")

    @contextmanager
    def _opened(self, mode: str, **options: str) -> Iterator[Any]:
        try:
            with _opener(self.path)(self.path, mode, **options) as stream:
                yield stream
        except UnicodeError as error:
            raise self.error(
                f"not {self.encoding} text; name its encoding with `encoding=`, such as utf-8, "
                "cp1252 or utf-16"
            ) from error
        except LookupError as error:
            raise self.error(f"unknown encoding '{self.encoding}'") from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip data are cut off or damaged ({error})") from error
        except OSError as error:
            raise self.error(error.strerror or str(error)) from error
