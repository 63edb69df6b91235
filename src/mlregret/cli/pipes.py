"""Pipes in place of files. Each is copied through a temporary file, which readers may reread."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.workflow.display import PIPE_FOLDER

#: The arguments that name files to read. The config is first, as it sets the others' limit.
_INPUTS = (
    *("configfile", "model", "file", "test", "truth", "predicted"),
    *("costs", "label_names", "xml", "rules"),
)
_STDIN = ("-", "/dev/stdin")
_STDOUT = ("-", "/dev/stdout")
_WRITE_FOLDERS = ("compare", "score")


@contextmanager
def pipes_as_files(options: argparse.Namespace) -> Iterator[None]:
    """Replace the pipes in `options` by files. Send the output on if the command succeeds."""
    with ExitStack() as stack:

        def temporary(name: str) -> Path:
            folder = stack.enter_context(TemporaryDirectory(prefix=PIPE_FOLDER))
            return Path(folder, Path(name.replace("/dev/fd/", "pipe-")).name)

        def as_file(name: str) -> str:
            if not _is_pipe(name):
                return name
            is_stdin = name in _STDIN
            source = sys.stdin.buffer if is_stdin else stack.enter_context(Path(name).open("rb"))
            if source.closed:
                raise InputError("only one file can come from standard input")
            copy = temporary("stdin" if is_stdin else name)
            limits = _limits(options)
            with source, copy.open("wb") as stream:
                while block := source.read(2**20):
                    stream.write(block)
                    limits.check_size(stream.tell(), copy.name)
            return str(copy)

        out = getattr(options, "out", None)
        if is_piped := out and _is_pipe(out):
            if options.command in _WRITE_FOLDERS:
                raise InputError(f"--out {out}: give a folder; the table is printed in any case")
            is_stdout = out in _STDOUT
            target = sys.stdout.buffer if is_stdout else stack.enter_context(Path(out).open("ab"))
            options.out = str(temporary("stdout" if is_stdout else out))
            stack.enter_context(redirect_stdout(sys.stderr))  # a user's own learner may print
        for key in _INPUTS:
            if given := getattr(options, key, None):
                files = as_file(given) if isinstance(given, str) else list(map(as_file, given))
                setattr(options, key, files)
        yield
        if is_piped:
            with Path(options.out).open("rb") as written:
                shutil.copyfileobj(written, target)
            target.flush()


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
    return Limits(**load_config({"limits": read_overlay(config).get("limits", {})})["limits"])
