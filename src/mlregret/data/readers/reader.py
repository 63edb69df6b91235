"""What a file format provides."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from mlregret.core.errors import InputError
from mlregret.data.request import Request
from mlregret.data.table import Table


@dataclass(frozen=True)
class Reader:
    """A file format: how to tell it, and how to read it."""

    name: str  #: as `format` takes it
    suffixes: tuple[str, ...]  #: in lower case, with their dots
    #: The file's rows in blocks. Unless the request is `in_blocks`, `stacked` must take them.
    read: Callable[[Path, Request], Iterator[Table]]
    #: Whether a file that starts with these bytes has this format.
    recognises: Callable[[bytes], object] = lambda start: False
    #: The file may say itself what the labels are.
    names_labels: bool = False
    #: The option `bags` applies.
    takes_bags: bool = False


def block_rows(columns: int) -> int:
    """Return how many rows to read at a time: about a million cells' worth."""
    rows = 1_000_000 // max(columns, 1)
    return min(20_000, max(500, rows))


def optional_module(path: Path, module: str, extra: str) -> ModuleType:
    """Import a module that reading this file needs, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{path}: reading it needs {module.partition('.')[0]}; install the extra '{extra}' "
            f"with: pip install 'mlregret[{extra}]'"
        ) from error


@contextmanager
def refusing_damage(path: Path, kind: str) -> Iterator[None]:
    """Turn a library's error into an InputError. Those for binary formats raise every type."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as {kind} ({cause})") from error
