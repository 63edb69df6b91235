"""The command line. Only the chosen command's module is imported, so that --help is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mlregret import __version__
from mlregret.core.errors import InputError, explain
from mlregret.workflow.worker import set_up_process

COMMANDS = {
    "compare": "cross-validate methods on one file, and see what label dependence is worth",
    "fit": "fit a method on a file, and save the model",
    "predict": "label new rows with a saved model, for the loss that matters",
    "score": "score any program's predictions",
    "decode": "turn any program's label probabilities into the best predictions for a loss",
    "run": "run the workflow in the current folder: the paper, or an experiment of your own",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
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
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    chosen = arguments[0] if arguments else None
    try:
        set_up_process()
        if chosen == "run" and not {"-h", "--help"} & set(arguments):
            return import_module("mlregret.cli.run").run(arguments[1:])
        options = _parser(chosen).parse_args(arguments)
        return options.run(options)
    except (InputError, OSError) as error:
        print("mlregret:", *explain(error).splitlines(), file=sys.stderr)
    except KeyboardInterrupt:
        print("mlregret: stopped", file=sys.stderr)
        return 130
    return 1
