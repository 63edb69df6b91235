"""`mlregret decode`: the best predictions for a loss, from another model's label probabilities."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mlregret.cli.arguments import add_reading, chosen_loss, reading_options
from mlregret.cli.output import Writer, add_output, check_output, kept_names
from mlregret.cli.watching import watch
from mlregret.core.distributions.estimate import Estimate, marginals_of
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError
from mlregret.core.messages import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's file and flags."""
    parser.add_argument("file", metavar="PROBABILITIES", help="a column per label, by name")
    add_output(parser)
    add_reading(parser)


def run(options: argparse.Namespace) -> int:
    """Write the predictions, and return the exit status."""
    check_output(options, [options.file, options.costs, options.rules])
    return watch(Path(options.file).name, partial(_decode, options))


def _decode(options: argparse.Namespace) -> None:
    from mlregret.data.labels.rule_files import read_rules
    from mlregret.experiment.outside.label_files import read_as_written, read_probabilities

    reading = reading_options(options)
    keep = kept_names(options)
    kept = read_as_written(options.file, keep, reading).verbatim(keep) if keep else {}
    reading["ignore"] = [*reading.get("ignore", ()), *keep]
    names, marginals = read_probabilities(options.file, reading)
    is_probability = (marginals >= 0) & (marginals <= 1)
    if not is_probability.all():
        row, label = np.argwhere(~is_probability)[0]
        raise InputError(
            f"{options.file}, row {row + 1}, column '{names[label]}': {marginals[row, label]:g} is "
            "no probability. Give values from 0 to 1, or --ignore the column."
        )
    loss = chosen_loss(options, names)
    say("assuming that the labels are independent, as their probabilities cannot show otherwise")
    if loss.needs_held_out:
        say(f"the thresholds are those of highest expected {loss.title} on these rows")
    rules = LabelRules.from_names(read_rules(options.rules), names) if options.rules else None
    estimate = Estimate(marginals=marginals, rules=rules or None)
    # There are no true labels to tune thresholds on, so the probabilities stand in for them.
    held_out = replace(estimate, truth=marginals_of(estimate))
    estimate = replace(estimate, held_out=held_out)
    values = loss.decode(estimate)
    blocks = [(kept, values, lambda: estimate)]
    rows = Writer(options, names, is_binary=loss.takes == "labels").write(blocks)
    say(f"predictions for {loss.title} of {rows:,} rows: {options.out}")
