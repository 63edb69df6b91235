"""`mlregret review`: the rows of a file, ranked by how likely their labels are to be wrong."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from mlregret.cli.arguments import add_cores, add_reading, reading_options
from mlregret.cli.members import add_members
from mlregret.cli.output import Writer, check_output, kept_names
from mlregret.cli.watching import watch
from mlregret.core.errors import InputError
from mlregret.core.messages import say
from mlregret.models.config import read_overlay
from mlregret.storage.atomic import write_text
from mlregret.workflow.display import PIPE_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its parser."""
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--out", metavar="FILE", required=True, help="a .csv or .tsv file; - for stdout")
    add("--force", action="store_true", help="overwrite files that mlregret did not write")
    add("--keep", action="append", default=[], metavar="COLUMN", help="copy these to the output")
    add("--configfile", metavar="YAML", help="its seed and limits are used")
    add_cores(parser)
    add_members(parser)
    add_reading(parser)
    parser.set_defaults(top=None, out_format=None)


def run(options: argparse.Namespace) -> int:
    """Check the outputs' names, and then write the table and the page."""
    out = Path(options.out)
    if out.suffix.lower() in (".html", ".json", ".jsonl", ".ndjson") or out.is_dir():
        raise InputError(f"--out {out}: give a file that ends in .csv or .tsv")
    page = None if out.parent.name.startswith(PIPE_FOLDER) else out.with_suffix(".html")
    inputs = [options.file, options.configfile, options.rules, options.label_names, options.xml]
    for path in filter(None, (out, page)):
        check_output(argparse.Namespace(out=path, force=options.force), inputs)
    return watch(Path(options.file).name, partial(_review, options, page))


def _review(options: argparse.Namespace, page: Path | None) -> None:
    from mlregret.presentation.review_page import review_page
    from mlregret.tagging.review import review_rows

    found = review_rows(
        options.file,
        keep=kept_names(options),
        n_jobs=options.cores,
        config=read_overlay(options.configfile),
        encoder=options.encoder,
        finetune=options.finetune,
        evidence=options.evidence,
        **reading_options(options),
    )
    rows = len(found.numbers)
    no_labels = np.empty((rows, 0))
    Writer(options, [], is_binary=True).write_columns([(found.columns(), no_labels, {})])
    if page:
        write_text(page, review_page(Path(options.file).name, found))
    changed = found.doubts.changes.any(axis=1).sum()
    files = f"{options.out} and {page}" if page else options.out
    say(f"ranked {rows:,} rows by doubt, and would change {changed:,} of them: {files}")
