"""The arguments that several commands share."""

import argparse
import os
from typing import Any

from mlregret.core.loss import Loss
from mlregret.core.measures import MEASURES, costs, resolve
from mlregret.core.names import find_own_modules
from mlregret.data.label_sources import split_names
from mlregret.data.readers import READERS
from mlregret.data.tag_forms import TAG_FORMS

LOSS_NAMES = f"{', '.join(MEASURES)}, precision_at_K, or your own as module.function"
_LISTS = ("labels", "text", "ignore", "nominal")
_OTHERS = (
    *("tags", "tag_format", "min_count", "label_names", "xml", "group"),
    *("format", "header", "bags", "decimal", "encoding"),
)


def add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading the file", "In a list of names, put one that holds a comma in double quotes."
    ).add_argument
    add("--labels", metavar="A,B,C", help="label columns (default: Mulan's XML, or MEKA's -C)")
    add("--tags", metavar="COLUMN", help="instead: one column that lists each row's tags")
    add("--text", metavar="A,B", help="columns of free text")
    add("--ignore", metavar="A,B", help="columns to leave out")
    add("--nominal", metavar="A,B", help="columns that are categories, whatever they hold")
    add("--group", metavar="COLUMN", help="rows with the same value belong together")
    add("--format", choices=READERS, metavar="NAME", help=", ".join(READERS))
    add(
        "--no-header", dest="header", action="store_false", default=None, help="columns are 1, 2, …"
    )
    add("--tag-format", metavar="NAME", help=f"{', '.join(TAG_FORMS)} (default: from the column)")
    add("--min-count", type=positive, metavar="N", help="leave out tags seen in fewer rows")
    add("--label-names", metavar="FILE", help="names for numbered labels, one a line")
    add("--xml", metavar="FILE", help="Mulan's label XML, if it is not beside the file")
    add("--bags", choices=["flatten", "rows"], help="how to unpack a relational attribute")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or , where numbers are ambiguous")
    add("--encoding", help="default: utf-8")


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `load_dataset` that the user gave."""
    given = {key: split_names(getattr(options, key) or "") or None for key in _LISTS}
    given |= {key: getattr(options, key) for key in _OTHERS}
    return {key: value for key, value in given.items() if value not in (None, "")}


def add_loss(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--loss", metavar="NAME", help=f"default: hamming. One of {LOSS_NAMES}")
    add("--costs", metavar="FILE", help="CSV with the columns label,false_positive,false_negative")


def chosen_loss(options: argparse.Namespace, label_names: list[str]) -> Loss:
    if options.costs:
        from mlregret.data.label_files import read_costs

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
