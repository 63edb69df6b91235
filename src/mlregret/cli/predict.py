"""`mlregret predict`: a saved model on new rows, in blocks."""

import argparse
from dataclasses import fields
from functools import partial
from pathlib import Path

from mlregret.cli.arguments import add_promise, add_reading, chosen_loss, reading_options
from mlregret.cli.output import Writer, add_output, check_output, kept_names
from mlregret.cli.watching import watch
from mlregret.core.messages import say, warn
from mlregret.core.names import find_own_modules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its parser."""
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("file", metavar="FILE", help="with the training file's feature columns, by name")
    add_output(parser)
    add("--probabilities", action="store_true", help="each label's probability instead of 0 or 1")
    add("--given", action="store_true", help="keep the labels that rows have; predict the others")
    add("--explain", action="store_true", help="add the words or columns behind each tag")
    add_promise(parser)
    add("--encoder", metavar="FOLDER", help="where the model's text encoder is, if it has moved")
    add("--trust", action="store_true", help="let a model of your own learner run its code")
    add_reading(parser)


def run(options: argparse.Namespace) -> int:
    """Check the output's name, and then predict while showing the progress."""
    check_output(options, [options.model, options.file, options.costs, options.rules])
    return watch(Path(options.file).name, partial(_predict, options))


def _predict(options: argparse.Namespace) -> None:
    from mlregret.data.new_rows import read_rows_and_labels
    from mlregret.tagging.question import Question
    from mlregret.tagging.tagger import Tagger

    find_own_modules()
    tagger = Tagger.load(options.model, options.trust, options.encoder)
    names = tagger.label_names
    loss = chosen_loss(options, tagger.label_names)
    if options.rules:
        tagger = tagger.with_rules(options.rules)
    if options.probabilities and (options.loss or options.costs):
        flag = "--loss" if options.loss else "--costs"
        warn(f"--probabilities ignores {flag}; leave it out to get predictions for {loss.title}")

    asked = {field.name: getattr(options, field.name) for field in fields(Question)}
    asked["loss"] = loss
    keep = kept_names(options)
    given = names if options.given else []
    reading = reading_options(options)
    blocks = read_rows_and_labels(options.file, tagger.layout, keep, given, **reading)
    answers = tagger.answers(blocks, Question(**asked), options.file)
    is_binary = loss.takes == "labels" and not options.probabilities
    rows = Writer(options, names, is_binary).write_columns(answers)
    what = "probabilities" if options.probabilities else f"predictions for {loss.title}"
    what = "tags" if options.precision or options.recall else what
    say(f"{what} of {rows:,} rows: {options.out}")
