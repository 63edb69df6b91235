"""A text file, plain or gzipped, of bounded size."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.messages import progress

_BLOCK = 2**16
#: In characters, for a file that may have any size because it is read in blocks.
_LONGEST_ROW = 20_000_000
#: Python's name for UTF-8 that may start with a byte-order mark, as Excel's does.
_WITH_MARK = dict.fromkeys(("utf-8", "utf8"), "utf-8-sig")


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def first_bytes(path: Path) -> bytes:
    """Return enough bytes to tell the format; none if unreadable, which its reader will report."""
    with suppress(OSError, EOFError, zlib.error), _opener(path)(path, "rb") as stream:
        return stream.read(2**16)
    return b""


def _opener(path: Path) -> Any:
    return open if without_gz(path) == path else gzip.open


class TextFile:
    def __init__(self, path: Path, encoding: str, limits: Limits) -> None:
        self.path = path
        self.encoding = encoding
        self.limits = limits
        self.longest_row = _LONGEST_ROW if math.isinf(limits.file_mb) else 2**31 - 1
        with self._opened("rb") as stream:
            self.size = path.stat().st_size if without_gz(path) == path else 0
            if not self.size:
                while self.size <= limits.file_mb * 1e6 and (chunk := stream.read(_BLOCK)):
                    self.size += len(chunk)
        limits.check_size(self.size, path)
        if not self.size:
            raise self.error("the file is empty")

    def stream(self) -> AbstractContextManager[TextIO]:
        return self._opened("rt", encoding=_WITH_MARK.get(self.encoding.lower(), self.encoding))

    def lines(self) -> Iterator[str]:
        with self.stream() as stream:
            while block := stream.read(_BLOCK) + self._rest_of_line(stream):
                *lines, last = block.split("\n")
                yield from (line + "\n" for line in lines)
                yield from filter(None, [last])
                progress(f"Reading {self.path.name}", stream.buffer.tell(), self.size)

    def blocks(self, size: int, skipped: int) -> Iterator[tuple[bytes, Iterator[str]]]:
        """Yield whole lines in UTF-8, about `size` bytes at a time, and the lines that follow."""
        with self.stream() as stream:
            lines = self.lines_of(stream)
            list(islice(lines, skipped))
            # Pieces that stay in the processor's cache decode two to four times as fast.
            pieces = map(str.encode, iter(lambda: stream.read(min(size, _BLOCK)), ""))
            while block := b"".join(
                [*islice(pieces, size // _BLOCK or 1), self._rest_of_line(stream).encode()]
            ):
                yield block, lines
                progress(f"Reading {self.path.name}", stream.buffer.tell(), self.size)

    def lines_of(self, stream: TextIO) -> Iterator[str]:
        return iter(lambda: self._rest_of_line(stream), "")

    def _rest_of_line(self, stream: TextIO) -> str:
        if len(line := stream.readline(self.longest_row)) == self.longest_row:
            raise self.too_long()
        return line

    def too_long(self, line: int | None = None) -> InputError:
        problem = f"a row is past the limit of {self.longest_row:,} characters; shorten it"
        return self.error(problem, line)

    def line_count(self) -> int:
        """Count the lines without decoding them, so that a file past a limit is refused at once."""
        with self._opened("rb") as stream:
            chunks = iter(lambda: stream.read(_BLOCK), b"")
            return sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in chunks)

    def check_rows(self, dense_columns: int = 0, header_lines: int = 0) -> None:
        """Refuse a file with too many rows or cells, in a format with a row on each line."""
        if self.size > min(self.limits.rows, self.limits.dense_cells):
            self.limits.check_table(self.line_count() - header_lines, dense_columns, self.path)

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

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
