"""`mlregret predict`: a saved model on new rows, in blocks."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mlregret.cli.arguments import add_reading, chosen_loss, reading_options
from mlregret.cli.output import Writer, add_output, check_output, kept_names
from mlregret.cli.watching import watch
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn, without_progress
from mlregret.core.names import find_own_modules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("file", metavar="FILE", help="with the training file's feature columns, by name")
    add_output(parser)
    add("--probabilities", action="store_true", help="each label's probability instead of 0 or 1")
    add("--given", action="store_true", help="keep the labels that rows have; predict the others")
    add("--trust", action="store_true", help="let a model of your own learner run its code")
    add_reading(parser)


def run(options: argparse.Namespace) -> int:
    check_output(options, [options.model, options.file, options.costs, options.rules])
    return watch(Path(options.file).name, partial(_predict, options))


def _predict(options: argparse.Namespace) -> None:
    from mlregret.core.rules import LabelRules
    from mlregret.data.rule_files import read_rules
    from mlregret.experiment.model_file import read_model
    from mlregret.experiment.new_estimates import estimates_for_file

    find_own_modules()
    pipeline, about = read_model(options.model, options.trust)
    model, loss = pipeline[-1], chosen_loss(options, about["label_names"])
    if options.rules:
        model.obey(LabelRules.from_names(read_rules(options.rules), about["label_names"]))
    keep, needs_probabilities = kept_names(options), options.probabilities or options.top
    if options.probabilities and (options.loss or options.costs):
        flag = "--loss" if options.loss else "--costs"
        warn(f"--probabilities ignores {flag}; leave it out to get predictions for {loss.title}")

    def blocks() -> Iterator[Any]:
        for estimate, kept in estimates_for_file(
            pipeline, about, options.file, keep, options.given, **reading_options(options)
        ):
            with without_progress():
                marginals = model.marginals_of(estimate) if needs_probabilities else None
                if needs_probabilities and marginals is None:
                    raise InputError(f"{about['method']} gives no probabilities; fit joint instead")
                values = marginals if options.probabilities else model.decode(estimate, loss)
                yield kept, values, partial(model.as_read, estimate, loss)

    is_binary = loss.takes == "labels" and not options.probabilities
    rows = Writer(options, about["label_names"], is_binary).write(blocks())
    what = "probabilities" if options.probabilities else f"predictions for {loss.title}"
    say(f"{what} of {rows:,} rows: {options.out}")
