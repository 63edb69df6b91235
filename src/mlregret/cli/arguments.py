"""The arguments that several commands share."""

import argparse
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from mlregret.core.measures import MEASURES, Loss, costs, resolve
from mlregret.core.names import find_own_modules
from mlregret.data.labels.label_sources import split_names
from mlregret.data.labels.tag_forms import TAG_FORMS
from mlregret.data.options import OPTIONS, Option
from mlregret.data.readers import READERS

LOSS_NAMES = f"{', '.join(MEASURES)}, precision_at_K, or your own as module.function"
#: The reading options that every command takes as flags.
_FLAGS = {name: option for name, option in OPTIONS.items() if option.help}
#: The start of a value such as -1 or -1,-100.
_NEGATIVE_VALUE = re.compile(r"-[\d.,]")


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each option that says how a file is read."""
    group = parser.add_argument_group(
        "reading the file", "In a list of names, put one that holds a comma in double quotes."
    )
    # Before Python 3.14, argparse takes the value in `--unknown -1,-100` for a flag.
    parser._negative_number_matcher = _NEGATIVE_VALUE
    for name, option in _FLAGS.items():
        flag = name.replace("_", "-")
        help = str(option.help).format(formats=", ".join(READERS), tag_formats=", ".join(TAG_FORMS))
        if option.kind == "boolean":
            group.add_argument(
                f"--no-{flag}", dest=name, action="store_false", default=None, help=help
            )
        else:
            group.add_argument(
                f"--{flag}",
                type=_converter(option),
                choices=_choices(option),
                metavar=option.metavar,
                help=help,
            )


def _converter(option: Option) -> Callable[[str], Any]:
    if option.kind in ("names", "marks"):
        return split_names
    return positive if option.kind == "count" else str


def _choices(option: Option) -> Iterable[str] | None:
    if isinstance(option.kind, tuple):
        return option.kind
    return READERS if option.kind == "format" else None


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `load_dataset` that the user gave as flags."""
    given = {name: getattr(options, name) for name in _FLAGS}
    return {name: value for name, value in given.items() if value not in (None, "", [])}


def add_loss(parser: argparse.ArgumentParser) -> None:
    """Add --loss and --costs, of which at most one may be given."""
    add = parser.add_mutually_exclusive_group().add_argument
    add("--loss", metavar="NAME", help=f"default: hamming. One of {LOSS_NAMES}")
    add("--costs", metavar="FILE", help="CSV with the columns label,false_positive,false_negative")


def add_promise(parser: argparse.ArgumentParser) -> None:
    """Add the flags that ask for a promise, of which one may be given."""
    level = partial(parser.add_mutually_exclusive_group().add_argument, type=float, metavar="LEVEL")
    level("--auto", help="mark rows auto or review, so that this share of the auto rows is right")
    level("--precision", help="give tags so that this share of them is right")
    level("--recall", help="give tags so that this share of the true ones is found")


def chosen_loss(options: argparse.Namespace, label_names: list[str]) -> Loss:
    """Return the loss that the flags of `add_loss` ask for."""
    if options.costs:
        from mlregret.experiment.outside.label_files import read_costs

        return costs(*read_costs(options.costs, label_names))
    find_own_modules()
    return resolve(options.loss or "hamming")


def positive(text: str) -> int:
    """Parse a flag's value as a whole number above 0."""
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"must be a positive number, not '{text}'")
    return int(text)


def add_cores(parser: argparse.ArgumentParser) -> None:
    """Add --cores, whose value is a number once parsed, even if it was given as "all"."""
    parser.add_argument("--cores", type=_cores, default="all", metavar="N", help="default: all")


def _cores(text: str) -> int:
    if text != "all":
        return positive(text)
    if hasattr(os, "sched_getaffinity"):  # Linux may allow us only some of the machine's
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
