"""The arguments that several commands share."""

import argparse
import os
import re
from typing import Any

from mlregret.core.measures import MEASURES, Loss, costs, resolve
from mlregret.core.names import find_own_modules
from mlregret.data.labels.label_sources import split_names
from mlregret.data.labels.tag_forms import TAG_FORMS
from mlregret.data.options import OPTIONS
from mlregret.data.readers import READERS

LOSS_NAMES = f"{', '.join(MEASURES)}, precision_at_K, or your own as module.function"
_FLAGS = {name: option for name, option in OPTIONS.items() if option.help}


def add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading the file", "In a list of names, put one that holds a comma in double quotes."
    ).add_argument
    # Before Python 3.14, argparse takes the value in `--unknown -1,-100` for a flag.
    parser._negative_number_matcher = re.compile(r"-[\d.,]")
    tables = {"formats": ", ".join(READERS), "tag_formats": ", ".join(TAG_FORMS)}
    for name, option in _FLAGS.items():
        flag = name.replace("_", "-")
        kind = option.kind
        help = str(option.help).format(**tables)
        if kind == "boolean":
            add(f"--no-{flag}", dest=name, action="store_false", default=None, help=help)
            continue
        choices = kind if isinstance(kind, tuple) else READERS if kind == "format" else None
        parse: Any = {"names": split_names, "marks": split_names, "count": positive}.get(
            str(kind), str
        )
        add(f"--{flag}", type=parse, choices=choices, metavar=option.metavar, help=help)


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `load_dataset` that the user gave as flags."""
    given = {name: getattr(options, name) for name in _FLAGS}
    return {name: value for name, value in given.items() if value not in (None, "", [])}


def add_loss(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--loss", metavar="NAME", help=f"default: hamming. One of {LOSS_NAMES}")
    add("--costs", metavar="FILE", help="CSV with the columns label,false_positive,false_negative")


def chosen_loss(options: argparse.Namespace, label_names: list[str]) -> Loss:
    if options.costs:
        from mlregret.experiment.outside.label_files import read_costs

        return costs(*read_costs(options.costs, label_names))
    find_own_modules()
    return resolve(options.loss or "hamming")


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"must be a positive number, not '{text}'")
    return int(text)


def add_cores(parser: argparse.ArgumentParser) -> None:
    def cores(text: str) -> int:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        return (len(usable) or os.cpu_count() or 1) if text == "all" else positive(text)

    parser.add_argument("--cores", type=cores, default="all", metavar="N", help="default: all")
