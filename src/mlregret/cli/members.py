"""The flags of `fit` and `compare` that add members to the joint model."""

import argparse
from pathlib import Path

from mlregret.core.errors import InputError
from mlregret.models.config import Config, load_config
from mlregret.models.methods import Method

_ENCODER_TO_TRAIN = "sentence-transformers/all-MiniLM-L6-v2"


def add_members(parser: argparse.ArgumentParser) -> None:
    """Add --encoder, --finetune and --evidence to a command."""
    add = parser.add_argument_group("more members for the joint model").add_argument
    add("--encoder", metavar="NAME_OR_FOLDER", help="of text, such as Xenova/all-MiniLM-L6-v2")
    add("--finetune", action="store_true", help="also train that encoder on the labels")
    add("--evidence", metavar="PREFIX", help="columns PREFIX<label>: another model's probabilities")


def with_members(overlay: Config, options: argparse.Namespace) -> Config:
    """Return the overlay with those flags as parameters of each of its methods that takes them."""
    given = {key: getattr(options, key) for key in ("encoder", "finetune", "evidence")}
    if not (given := {key: value for key, value in given.items() if value}):
        return overlay
    if options.finetune and not options.encoder:
        raise InputError(f"--finetune needs --encoder, such as {_ENCODER_TO_TRAIN}")
    if options.encoder and Path(options.encoder).is_dir():
        given["encoder"] = str(Path(options.encoder).absolute())
    config = load_config(overlay)
    changed = {}
    for name in config["methods"]:
        definition = config["method_definitions"][name]
        if Method.from_config(definition, config["alpha"]).kind.takes_members:
            changed[name] = definition | {"parameters": definition["parameters"] | given}
    if not changed:
        raise InputError(f"--{next(iter(given))} is for the method joint")
    return overlay | {"method_definitions": overlay.get("method_definitions", {}) | changed}
