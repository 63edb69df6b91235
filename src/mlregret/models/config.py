"""The default config, merged with a user's overlay and checked."""

import csv
import json
import math
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators

from mlregret.core.errors import InputError, suggestion
from mlregret.core.locations import PROJECT
from mlregret.core.measures import resolve
from mlregret.core.yaml_files import read_yaml
from mlregret.data.options import schema_properties
from mlregret.data.readers import READERS
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.data.splitters import SPLITTERS
from mlregret.models.methods import Method

Config = dict[str, Any]

#: Snakemake reads these as wildcards and path variables.
UNUSABLE_IN_PATHS = re.compile(r"[{}]|<\w+>")
# A definition with one of these keys starts afresh instead of amending the default one.
_REDEFINING_KEYS = {"path", "url", "learner"}
_SOURCE_KEYS = {"path", "url", "benchmark", "standard_split", "synthetic"}
_TARGETS = frozenset(
    {"all", "audit", "diff", "figure1", "report", "scoreboard", "synthetic", "theory"}
    | {f"table{n}" for n in "1234"}
)
# The schema's standard would take 3.0 for an integer and NaN for a number.
_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "integer": lambda _, value: type(value) is int,
        "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
    }
)
_Validator = validators.extend(Draft202012Validator, type_checker=_TYPES)


def load_config(overlay: Config | None = None) -> Config:
    """Return the default config under the overlay, checked, and with its selections spelt out."""
    # Through JSON for a deep copy in plain types.
    layers = json.loads(json.dumps([_read("config/config.yaml"), overlay or {}], default=str))
    config = _merged(*layers)
    _validate(config)
    for name, method in config["method_definitions"].items():
        _check_name("method", name, frozenset({"bayes"}))
        method.setdefault("parameters", {})
        for key in method.keys() & {"parameters", "options", "grid"}:
            method[key] = _with_numbers(method[key])
        try:
            Method.from_config(method, config["alpha"])
            _check_loss(method.get("tune_for", "hamming"))
        except InputError as error:
            raise InputError(f"config key method_definitions.{name}: {error}") from error
    for name, dataset in config["dataset_definitions"].items():
        check_dataset_name(name)
        _check_source(f"dataset_definitions.{name}", dataset)
    for kind in ("dataset", "method"):
        config[f"{kind}s"] = _selected(kind, config[f"{kind}s"], config[f"{kind}_definitions"])
    for key, names in config["scoreboard"].items():
        _selected("dataset", names, config["dataset_definitions"], f"scoreboard.{key}")
    priced = ["cost"] if config["costs"] else []
    config["losses"] = list(dict.fromkeys(["hamming", "subset", *config["losses"], *priced]))
    try:
        for name in set(config["losses"]) - set(priced):
            _check_loss(name)
    except InputError as error:
        raise InputError(f"config key losses: {error}") from error
    return config


def read_overlay(path: str | None) -> Config:
    """Read a user's config file. With no file, the overlay is empty."""
    try:
        overlay = read_yaml(Path(path)) if path else {}
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from error
    if not isinstance(overlay, dict | None):
        raise InputError(f"{path}: expected config keys with their values")
    return overlay or {}


def _check_loss(name: str) -> None:
    """Check a loss's name. A user's own function is imported only when a job needs it."""
    if name == "cost":
        raise InputError("the loss 'cost' needs a costs file (--costs, or the key costs)")
    if not re.fullmatch(r"\w+(\.\w+)+", name):
        resolve(name)


def mirrors(config: Config) -> list[str]:
    """Return the folders in which data files are sought before they are downloaded."""
    overriding = os.environ.get("MLREGRET_MIRROR")
    return [overriding] if overriding else config["mirrors"]


@cache
def _read(path: str) -> Config:
    return read_yaml(PROJECT / path)


def _merged(default: object, overlay: object, depth: int = 0) -> Any:
    """Lay the overlay over the default, mapping by mapping."""
    if not (isinstance(default, dict) and isinstance(overlay, dict)):
        return overlay
    if depth == 2 and _REDEFINING_KEYS & overlay.keys():
        return overlay
    if depth == 1:
        # A user's namesake of an optional definition takes its place among the user's own.
        default = {k: v for k, v in default.items() if not _is_displaced(v, overlay.get(k))}
    return default | {k: _merged(default.get(k), value, depth + 1) for k, value in overlay.items()}


def _is_displaced(default: object, overlay: object) -> bool:
    is_optional = isinstance(default, dict) and default.get("optional", False)
    return is_optional and isinstance(overlay, dict) and bool(_REDEFINING_KEYS & overlay.keys())


def _validate(config: Config) -> None:
    """Check the config against its schema, having converted values that came as text."""
    schema = _read("workflow/schemas/config.schema.yaml")
    tables = {"splitter": list(SPLITTERS), "format": list(READERS), "synthetic": list(PROBLEMS)}
    for key, file in (("benchmark", "sources.csv"), ("standard_split", "standard_splits.csv")):
        rows = csv.DictReader((PROJECT / "data" / file).read_text(encoding="utf-8").splitlines())
        tables[key] = sorted({row["dataset"] for row in rows})
    schema["$defs"] |= {name: {"enum": names} for name, names in tables.items()}
    schema["$defs"]["dataset"]["properties"] |= schema_properties()
    validator = _Validator(schema)
    # Nested --config values arrive as text. Convert those that the schema wants otherwise.
    for error in list(validator.iter_errors(config)):
        is_bare_no = error.validator == "enum" and error.instance is False  # YAML's `blank: no`
        if is_bare_no or (error.validator == "type" and isinstance(error.instance, str)):
            *parents, key = error.absolute_path
            holder: Any = config
            for parent in parents:
                holder = holder[parent]
            value = "no" if is_bare_no else error.instance
            wants_list = error.validator_value == "array"
            holder[key] = [value] if wants_list else _with_numbers(value)
    errors = sorted(
        validator.iter_errors(config), key=lambda e: e.validator != "additionalProperties"
    )
    if errors:
        raise InputError(_message(errors[0]))


def _message(error: ValidationError) -> str:
    path = [str(key) for key in error.absolute_path]
    if error.validator == "additionalProperties":
        schema: Any = error.schema
        instance: Any = error.instance
        key = next(key for key in instance if key not in schema["properties"])
        return f"unknown config key {'.'.join([*path, key])}{suggestion(key, schema['properties'])}"
    return f"config key {'.'.join(path)}: {error.message}"


def _with_numbers(value: object) -> Any:
    """Convert text such as '2', '1e-3', 'false' and 'null' to what it spells, at any depth."""
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    return value


def check_dataset_name(name: str) -> None:
    """Refuse a name that a target has, or that could not name a file."""
    _check_name("data set", name, _TARGETS)


def _check_name(kind: str, name: str, reserved: frozenset[str]) -> None:
    if name in reserved:
        raise InputError(f"the {kind} name '{name}' is taken by a target or a table row")
    is_file_name = re.fullmatch(r"(?![.\-\s])[^/\\\x00-\x1f]+", name) and len(name.encode()) <= 150
    if not is_file_name or UNUSABLE_IN_PATHS.search(name):
        raise InputError(
            f"the {kind} name {name!r} must be at most 150 bytes, hold no slash, brace or <word>, "
            "and start with no dot, dash or space"
        )


def _check_source(key: str, dataset: Config) -> None:
    """Refuse a data set, or a file beside it, that does not say exactly where it is."""
    if len(dataset.keys() & _SOURCE_KEYS) != 1:
        raise InputError(f"config key {key}: give exactly one of path and url")
    for part in dataset.keys() & {"test", "xml", "label_names", "rules"}:
        _check_source(f"{key}.{part}", dataset[part])
    if "test" in dataset and "fold_column" in dataset:
        raise InputError(f"config key {key}: give test or fold_column, not both")
    if "training_rows" in dataset and dataset.keys() & {"test", "fold_column", "time"}:
        raise InputError(f"config key {key}: training_rows excludes test, fold_column and time")


def _selected(kind: str, names: str | list[str], definitions: Config, key: str = "") -> list[str]:
    """Return the chosen data sets or methods. "default" chooses all that are not optional."""
    if isinstance(names, str):  # "default"
        return [name for name, definition in definitions.items() if not definition.get("optional")]
    for name in names:
        if name not in definitions:
            raise InputError(
                f"config key {key or kind + 's'}: unknown {kind} '{name}'"
                f"{suggestion(name, definitions)}; choose from {', '.join(definitions)}"
            )
    # Data sets come in the order of definition, so that the paper's tables keep their layout.
    return names if kind == "method" else [name for name in definitions if name in names]
