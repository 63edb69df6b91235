"""`mlregret review`: the rows of a file, ranked by how likely their labels are to be wrong."""

import argparse
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from mlregret.cli.arguments import add_cores, add_reading, reading_options
from mlregret.cli.members import add_members
from mlregret.cli.output import Writer, check_output, kept_names
from mlregret.cli.watching import watch
from mlregret.core.errors import InputError
from mlregret.core.messages import say
from mlregret.models.config import load_config, read_overlay
from mlregret.storage.atomic import write_text
from mlregret.tagging.columns import Columns
from mlregret.workflow.display import PIPE_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    if options.finetune:
        raise InputError("--finetune leaves some rows without an out-of-fold answer; leave it out")
    out = Path(options.out)
    if out.suffix.lower() in (".html", ".json", ".jsonl", ".ndjson") or out.is_dir():
        raise InputError(f"--out {out}: give a file that ends in .csv or .tsv")
    for name in {"row", "score", "add", "remove"}.intersection(kept_names(options)):
        raise InputError(f"the output would have two columns named '{name}'")
    page = None if out.parent.name.startswith(PIPE_FOLDER) else out.with_suffix(".html")
    inputs = [options.file, options.configfile, options.rules, options.label_names, options.xml]
    for path in filter(None, (out, page)):
        check_output(argparse.Namespace(out=path, force=options.force), inputs)
    return watch(Path(options.file).name, partial(_review, options, page))


def _review(options: argparse.Namespace, page: Path | None) -> None:
    from mlregret.core.seeds import whole_file_seed
    from mlregret.data.loading import load_dataset
    from mlregret.learners.joint.model import JointModel
    from mlregret.presentation.review_page import review_page
    from mlregret.tagging.doubts import find_doubts

    config = load_config(read_overlay(options.configfile))
    reading = reading_options(options) | {"limits": config["limits"]}
    data = load_dataset(options.file, **reading)
    if len(data.Y) < 10:
        raise InputError(f"{options.file}: review needs at least 10 rows, to judge each by others")
    numbers = list(range(1, len(data.Y) + 1))
    kept = Columns()
    if options.keep or options.item:
        numbers, kept = _numbers_and_kept(options, reading)
    model = JointModel(
        data.categories,
        random_state=whole_file_seed(config["seed"]),
        n_jobs=options.cores,
        encoder=options.encoder,
        evidence=options.evidence,
        names=(data.feature_names, data.label_names),
    )
    doubts = find_doubts(model, data)
    columns = {"row": numbers, "score": doubts.scores.round(4).tolist()}
    for name, change in ("add", 1), ("remove", -1):
        columns[name] = ["|".join(compress(data.label_names, c == change)) for c in doubts.changes]
    order = doubts.ranking()
    ranked = {name: [cells[row] for row in order] for name, cells in (columns | kept).items()}
    Writer(options, [], is_binary=True).write_columns([(ranked, np.empty((len(order), 0)), {})])
    if page:
        write_text(page, review_page(Path(options.file).name, data, doubts, numbers, kept))
    doubted = doubts.changes.any(axis=1).sum()
    files = filter(None, (options.out, page))
    say(f"would change {doubted:,} of {len(order):,} rows: {' and '.join(map(str, files))}")


def _numbers_and_kept(options: argparse.Namespace, reading: dict) -> tuple[list[int], Columns]:
    """Return the number, from 1, and the kept cells of each item's first row."""
    from mlregret.data.items import item_numbers
    from mlregret.data.readers import read_table
    from mlregret.data.request import request_of

    request = request_of(reading | {"keep": kept_names(options)})
    table = read_table(Path(options.file), request)
    firsts = np.unique(item_numbers(table, request.item), return_index=True)[1]
    kept = table.verbatim(request.keep).items()
    return (firsts + 1).tolist(), {name: [cells[row] for row in firsts] for name, cells in kept}
