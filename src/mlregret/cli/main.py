"""The command line. Only the chosen command's module is imported, so that --help is instant."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mlregret import __version__
from mlregret.cli.pipes import pipes_as_files
from mlregret.core.errors import InputError, explain
from mlregret.workflow.display import PREFIX, Display
from mlregret.workflow.worker import HAS_WORKERS, set_up_process

COMMANDS = {
    "compare": "cross-validate methods on one file, and see what label dependence is worth",
    "fit": "fit a method on a file, and save the model",
    "predict": "label new rows with a saved model, for the loss that matters",
    "check": "tell whether a saved model still works on new rows, and keeps its promise",
    "review": "rank a file's rows by how likely their labels are to be wrong",
    "score": "score any program's predictions",
    "decode": "turn any program's label probabilities into the best predictions for a loss",
    "run": "run the workflow in the current folder: the paper, or an experiment of your own",
}
#: These run the workflow, whose jobs need workers.
_NEED_WORKERS = ("compare", "run")

# A shell reports a death by a signal as 128 plus the signal's number.
_STATUS_OF_CTRL_C = 130
_STATUS_OF_BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    """An argument parser whose errors take one line."""

    def error(self, message: str) -> NoReturn:
        """Exit with the message, and without argparse's summary of the usage."""
        self.exit(2, f"mlregret: {message} (see {self.prog} --help)\n")


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="mlregret",
        description="Multi-label classification in which each loss gets its own best prediction.",
    )
    parser.add_argument("--version", action="version", version=f"mlregret {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if name == chosen:
            module = import_module(f"mlregret.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        set_up_process()
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, _exit_cleanly)
        return _run_command(arguments)
    except BrokenPipeError:  # A reader such as `head` has had enough.
        # Python flushes stdout as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _STATUS_OF_BROKEN_PIPE
    except (InputError, OSError) as error:
        Display().say(PREFIX + " ".join(explain(error).splitlines()))
        return 1
    except KeyboardInterrupt:
        print("mlregret: stopped", file=sys.stderr)
        return _STATUS_OF_CTRL_C


def _run_command(arguments: list[str]) -> int:
    chosen = arguments[0] if arguments else None
    wants_help = "-h" in arguments or "--help" in arguments
    if chosen in _NEED_WORKERS and not HAS_WORKERS and not wants_help:
        raise InputError(f"{chosen} needs Linux or macOS; on Windows, run it under WSL")
    if chosen == "run" and not wants_help:  # its arguments are Snakemake's to parse
        return import_module("mlregret.cli.run").run(arguments[1:])
    options = _parser(chosen).parse_args(arguments)
    with pipes_as_files(options):
        return options.run(options)


def _exit_cleanly(signal_number: int, _frame: object) -> NoReturn:
    """Leave by an exception, so that temporary files are removed."""
    sys.exit(128 + signal_number)
