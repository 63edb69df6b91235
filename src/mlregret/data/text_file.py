"""A text file, plain or gzipped, of bounded size."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.messages import progress

_BLOCK = 2**18


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def first_bytes(path: Path) -> bytes:
    """Enough to tell the format. A file that cannot be read is left for its reader to refuse."""
    with suppress(OSError, EOFError, zlib.error), _opener(path)(path, "rb") as stream:
        return stream.read(2**16)
    return b""


def _opener(path: Path) -> Any:
    return open if without_gz(path) == path else gzip.open


def check_size(path: Path, size: int, limits: Limits) -> None:
    if size > limits.file_mb * 1e6:
        raise InputError(
            f"{path}: its content is past the limit of {limits.file_mb:g} MB. "
            "Use fewer rows, or raise limits.file_mb in the config."
        )


class TextFile:
    def __init__(self, path: Path, encoding: str, limits: Limits) -> None:
        self.path, self.encoding, self.limits = path, encoding, limits
        size = self._line_ends = 0
        self._is_plain = True  # so that decoding would change nothing
        with self._opened("rb") as stream:
            check_size(path, path.stat().st_size, limits)
            while chunk := stream.read(_BLOCK):
                size += len(chunk)
                codes = np.frombuffer(chunk, np.uint8)
                self._line_ends += int(np.count_nonzero(codes == 10)) or chunk.count(b"\r")
                self._is_plain = self._is_plain and chunk.isascii() and b"\r" not in chunk
                check_size(path, size, limits)
        if not size:
            raise self.error("the file is empty")
        self.size = size

    def lines(self) -> Iterator[str]:
        with self.stream() as stream:
            done = 0
            while lines := stream.readlines(_BLOCK):
                yield from lines
                done = self._report(done + sum(map(len, lines)))

    @contextmanager
    def stream(self) -> Iterator[IO[str]]:
        with self._opened("rt", encoding=self.encoding) as stream:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream

    def blocks(self, skipped: int, size: int) -> Iterator[tuple[bytes, Iterator[bytes]]]:
        """Whole lines in UTF-8, about `size` bytes at a time; and a way to read on, by lines."""
        as_is = self._is_plain and self.encoding.lower() in ("utf-8", "utf8")
        encoded: Any = bytes if as_is else str.encode
        opened: Any = self._opened("rb") if as_is else self.stream()
        with opened as stream:
            more = iter(lambda: encoded(stream.readline()), b"")
            done = sum(map(len, islice(more, skipped)))
            while content := encoded(stream.read(size)):
                yield content + next(more, b""), more
                done = self._report(done + len(content))

    def _report(self, done: int) -> int:
        progress(f"Reading {self.path.name}", done, self.size)
        return done

    def check_dense(self, columns: int, header_lines: int) -> None:
        rows = self._line_ends - header_lines
        self.limits.check_dense(rows, columns, str(self.path), "Save it as sparse ARFF")

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

    @contextmanager
    def _opened(self, mode: str, **options: str) -> Iterator[IO[Any]]:
        try:
            with _opener(self.path)(self.path, mode, **options) as stream:
                yield stream
        except UnicodeError as error:
            raise self.error(
                f"not {self.encoding} text; name its encoding with --encoding, such as cp1252 "
                "or utf-16"
            ) from error
        except LookupError as error:
            raise self.error(f"unknown encoding '{self.encoding}'") from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip data are cut off or damaged ({error})") from error
        except OSError as error:
            raise self.error(error.strerror or str(error)) from error
