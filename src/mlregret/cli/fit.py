"""`mlregret fit`: one method on all the rows of a file, saved with all that `predict` needs."""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mlregret.cli.arguments import add_cores, add_reading, reading_options
from mlregret.cli.members import add_members, with_members
from mlregret.cli.output import check_model_output
from mlregret.cli.watching import watch
from mlregret.core.errors import InputError, explain
from mlregret.core.limits import Limits
from mlregret.core.messages import say
from mlregret.core.names import find_own_modules
from mlregret.models.config import Config, load_config, read_overlay
from mlregret.workflow.display import duration
from mlregret.workflow.forecast import megabytes, seconds_per_fold
from mlregret.workflow.memory import memory_warning
from mlregret.workflow.messages import report
from mlregret.workflow.progress import LONG_S

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its parser."""
    methods = ", ".join(load_config()["method_definitions"])
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--out", metavar="MODEL", required=True, help="the file to write; - for stdout")
    add("--method", default="joint", metavar="NAME", help=f"default: joint. One of {methods}")
    add("--seed", type=int, metavar="N", help="default: 1")
    add_cores(parser)
    add("--configfile", metavar="YAML", help="more settings, such as limits and your own methods")
    add_members(parser)
    add_reading(parser)


def run(options: argparse.Namespace) -> int:
    """Check the arguments, and then fit and save while showing the progress."""
    seed = {} if options.seed is None else {"seed": options.seed}
    overlay = read_overlay(options.configfile) | {"methods": [options.method]} | seed
    config = load_config(with_members(overlay, options))
    check_model_output(Path(options.out), flag="--out")
    return watch(f"{Path(options.file).name}, {options.method}", partial(_fit, options, config))


def _fit(options: argparse.Namespace, config: Config) -> None:
    from mlregret.data.loading import load_dataset
    from mlregret.tagging.fitting import check_data, model_named
    from mlregret.tagging.tagger import Tagger

    find_own_modules()
    name = options.method
    limits = Limits(**config["limits"])
    model = model_named(name, config)
    data = load_dataset(options.file, **reading_options(options), limits=asdict(limits))
    about = check_data(model, data, limits, options.file)
    if (
        hasattr(data.X, "columns")
        and model.kind.takes_members
        and "encoder" not in model.parameters
    ):
        _suggest_encoder(data.X)
    seconds = seconds_per_fold(model, about)
    report("forecast", "", seconds)
    if seconds > LONG_S:
        say(f"{name} will take roughly {duration(seconds)} of CPU; --method br_linear is quickest")
    if warning := memory_warning(name, megabytes(model, about)):
        say(warning)
    try:
        tagger = Tagger.fit(data, name, n_jobs=options.cores, config=config)
    except Exception as error:
        raise InputError(f"{options.file}, method {name}: {explain(error)}") from error
    tagger.save(options.out)
    tuned = f", with {tagger.chosen}" if tagger.chosen else ""
    size = f"{len(data.Y):,} rows and {about['labels']:,} labels"
    say(f"fitted {name} on {size}{tuned}: {options.out}")


def _suggest_encoder(columns: "pd.DataFrame") -> None:
    from mlregret.learners.joint.members.encoders.languages import suggested_encoder

    cells = columns.select_dtypes("string").to_numpy().ravel()
    if texts := [cell for cell in cells if isinstance(cell, str)]:
        say(f"a pretrained encoder often helps on text: --encoder {suggested_encoder(texts)}")
