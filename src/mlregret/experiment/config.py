"""The default config, merged with a user's overlay and checked."""

import json
import math
import os
import re
from contextlib import suppress
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators

from mlregret.core.errors import InputError, suggestion
from mlregret.core.locations import PROJECT

Config = dict[str, Any]

# A definition with one of these keys starts afresh instead of amending the default one.
_REDEFINING_KEYS = {"path", "url", "learner"}
_TARGETS = frozenset(
    {"all", "audit", "diff", "figure1", "report", "synthetic", "theory"}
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
    # Through JSON for a deep copy in plain types.
    config = _merged(
        _read("config/config.yaml"), json.loads(json.dumps(overlay or {}, default=str))
    )
    _validate(config)
    for name, method in config["method_definitions"].items():
        _check_name("method", name, frozenset({"bayes"}))
        method["parameters"] = _with_numbers(method.get("parameters", {}))
        if "alpha" in method and method["type"] != "lp_plus":
            raise InputError(f"config key method_definitions.{name}.alpha: only for type lp_plus")
    for name, dataset in config["dataset_definitions"].items():
        check_dataset_name(name)
        _check_source(f"dataset_definitions.{name}", dataset)
    for kind in ("dataset", "method"):
        config[f"{kind}s"] = _selected(kind, config[f"{kind}s"], config[f"{kind}_definitions"])
    config["losses"] = list(dict.fromkeys(["hamming", "subset", *config["losses"]]))
    return config


def mirrors(config: Config) -> list[str]:
    overriding = os.environ.get("MLREGRET_MIRROR")
    return [overriding] if overriding else config["mirrors"]


def _read(path: str) -> Config:
    return yaml.safe_load((PROJECT / path).read_text(encoding="utf-8"))


def _merged(default: Any, overlay: Any, depth: int = 0) -> Any:
    if not (isinstance(default, dict) and isinstance(overlay, dict)):
        return overlay
    if depth == 2 and _REDEFINING_KEYS & overlay.keys():
        return overlay
    return default | {k: _merged(default.get(k), value, depth + 1) for k, value in overlay.items()}


def _validate(config: Config) -> None:
    validator = _Validator(_read("workflow/schemas/config.schema.yaml"))
    # Nested --config values arrive as text. Convert those that the schema wants otherwise.
    for error in list(validator.iter_errors(config)):
        if error.validator == "type" and isinstance(error.instance, str):
            *parents, key = error.absolute_path
            holder: Any = config
            for parent in parents:
                holder = holder[parent]
            holder[key] = (
                [error.instance]
                if error.validator_value == "array"
                else _with_numbers(error.instance)
            )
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


def _with_numbers(value: Any) -> Any:
    """'2', '1e-3', 'false' and 'null' as what they spell."""
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    return value


def check_dataset_name(name: str) -> None:
    _check_name("data set", name, _TARGETS)


def _check_name(kind: str, name: str, reserved: frozenset[str]) -> None:
    if name in reserved:
        raise InputError(f"the {kind} name '{name}' is taken by a target or a table row")
    if not re.fullmatch(r"(?![.\-\s])[^/\\{}\x00-\x1f]+", name) or len(name.encode()) > 150:
        raise InputError(
            f"the {kind} name {name!r} must be at most 150 bytes, hold no slash or brace, and "
            "start with no dot, dash or space"
        )


def _check_source(key: str, dataset: Config) -> None:
    if len(dataset.keys() & {"path", "url", "benchmark", "synthetic"}) != 1:
        raise InputError(f"config key {key}: give exactly one of path and url")
    for part in dataset.keys() & {"test", "xml"}:
        _check_source(f"{key}.{part}", dataset[part])
    if "test" in dataset and "group" in dataset:
        raise InputError(f"config key {key}: give test or group, not both")


def _selected(kind: str, selection: Any, definitions: Config) -> list[str]:
    if selection == "default":
        return [name for name, definition in definitions.items() if not definition.get("optional")]
    for name in selection:
        if name not in definitions:
            raise InputError(
                f"config key {kind}s: unknown {kind} '{name}'{suggestion(name, definitions)}; "
                f"choose from {', '.join(definitions)}"
            )
    # In the order of definition, so that the tables keep their layout.
    return [name for name in definitions if name in selection]
