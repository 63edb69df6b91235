"""A text file, plain or gzipped, of bounded size."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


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
        with self._opened("rb") as stream:
            check_size(path, path.stat().st_size, limits)
            while chunk := stream.read(2**22):
                size += len(chunk)
                self._line_ends += chunk.count(b"\n") or chunk.count(b"\r")
                check_size(path, size, limits)
        if not size:
            raise self.error("the file is empty")

    def lines(self) -> Iterator[str]:
        with self._opened("rt", encoding=self.encoding) as stream:
            yield stream.readline().removeprefix("\ufeff")
            yield from stream

    def check_dense(self, columns: int, header_lines: int) -> None:
        rows = self._line_ends - header_lines
        self.limits.check_dense(rows, columns, str(self.path), "Save it as sparse ARFF")

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

    @contextmanager
    def _opened(self, mode: str, **options: str) -> Iterator[IO[Any]]:
        opener: Any = open if without_gz(self.path) == self.path else gzip.open
        try:
            with opener(self.path, mode, **options) as stream:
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
