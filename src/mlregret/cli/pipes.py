"""Pipes in place of files. Each is copied through a temporary file, which readers may reread."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.workflow.display import PIPE_FOLDER

#: The arguments that name files to read. The config is first, as it sets the others' limit.
_INPUTS = (
    "configfile",
    "model",
    "file",
    "test",
    "truth",
    "predicted",
    "costs",
    "label_names",
    "xml",
    "rules",
)
_STDIN = ("-", "/dev/stdin")
_STDOUT = ("-", "/dev/stdout")
#: The commands whose --out is a folder.
_WRITE_FOLDERS = ("check", "compare", "score")


@contextmanager
def pipes_as_files(options: argparse.Namespace) -> Iterator[None]:
    """Replace the pipes in `options` by files. Send the output on if the command succeeds."""
    with ExitStack() as stack:
        output_pipe = _divert_output(options, stack)
        for key in _INPUTS:
            given = getattr(options, key, None)
            if isinstance(given, list):
                setattr(options, key, [_as_file(name, options, stack) for name in given])
            elif given:
                setattr(options, key, _as_file(given, options, stack))
        yield
        if output_pipe:
            with Path(options.out).open("rb") as written:
                shutil.copyfileobj(written, output_pipe)
            output_pipe.flush()


def _divert_output(options: argparse.Namespace, stack: ExitStack) -> IO[bytes] | None:
    """If --out is a pipe, point it at a temporary file instead, and return the open pipe."""
    out = getattr(options, "out", None)
    if not out or not _is_pipe(out):
        return None
    if options.command in _WRITE_FOLDERS:
        raise InputError(f"--out {out}: give a folder; the table is printed in any case")
    is_stdout = out in _STDOUT
    stdout = sys.stdout
    options.out = str(_temporary_path("stdout" if is_stdout else out, stack))
    stack.enter_context(redirect_stdout(sys.stderr))  # a user's own learner may print
    if is_stdout:
        return stdout.buffer
    return stack.enter_context(Path(out).open("ab"))


def _as_file(name: str, options: argparse.Namespace, stack: ExitStack) -> str:
    """Return a file's name as it is, and for a pipe that of a file with all its content."""
    if not _is_pipe(name):
        return name
    is_stdin = name in _STDIN
    if is_stdin and sys.stdin.buffer.closed:
        raise InputError("only one file can come from standard input")
    copy = _temporary_path("stdin" if is_stdin else name, stack)
    limits = _limits(options)
    with sys.stdin.buffer if is_stdin else Path(name).open("rb") as pipe, copy.open("wb") as stream:
        while block := pipe.read(2**20):
            stream.write(block)
            limits.check_size(stream.tell(), copy.name)
    return str(copy)


def _temporary_path(pipe: str, stack: ExitStack) -> Path:
    """Name a file after the pipe, as pipe-63 after /dev/fd/63, in a folder that `stack` removes."""
    folder = stack.enter_context(TemporaryDirectory(prefix=PIPE_FOLDER))
    name = Path(pipe.replace("/dev/fd/", "pipe-")).name
    return Path(folder, name)


def _is_pipe(name: str) -> bool:
    is_descriptor = name in _STDIN + _STDOUT or name.startswith("/dev/fd/")
    return is_descriptor or Path(name).is_fifo() or Path(name).is_char_device()


def _limits(options: argparse.Namespace) -> Limits:
    """Return the limits that the command would set for a file. `predict` takes any size."""
    from mlregret.models.config import load_config, read_overlay

    if options.command == "predict":
        return Limits(file_mb=float("inf"))
    config = getattr(options, "configfile", None)
    if not config or _is_pipe(config):
        return Limits()
    own_limits = read_overlay(config).get("limits", {})
    return Limits(**load_config({"limits": own_limits})["limits"])
