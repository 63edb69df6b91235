"""`mlregret compare`: write an overlay for one file, run the workflow on it, show the result."""

import argparse
from pathlib import Path
from typing import Any

import yaml

from mlregret.cli.run import run_workflow
from mlregret.core.errors import InputError
from mlregret.data.label_sources import split_names
from mlregret.data.text_file import without_gz
from mlregret.experiment.config import Config, check_dataset_name, load_config
from mlregret.experiment.scores import read_scores
from mlregret.experiment.specs import fingerprint
from mlregret.presentation.terminal import show_scores
from mlregret.storage.atomic import write_json
from mlregret.workflow.plan import Plan


def compare(options: argparse.Namespace) -> int:
    name = options.name or without_gz(Path(options.file)).stem
    try:
        check_dataset_name(name)
    except InputError as error:
        raise InputError(f"{error}; choose another with --name") from error
    if options.cores != "all" and not (options.cores.isdecimal() and int(options.cores)):
        raise InputError(f"--cores must be a positive number or 'all', not '{options.cores}'")
    overlay = _read_overlay(options.configfile) | {
        "results": ".",
        "datasets": [name],
        "dataset_definitions": {name: _definition(options)},
    }
    if options.methods is not None:
        overlay["methods"] = split_names(options.methods)
    if options.seed is not None:
        overlay["seed"] = options.seed
    plan = Plan(load_config(overlay))

    out = Path(options.out or f"mlregret-{name}").absolute()
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out}: not a folder")
    settings = out / ".snakemake" / "mlregret" / f"{fingerprint(overlay)}.json"
    write_json(settings, overlay)
    failed = run_workflow(
        ["--cores", options.cores, "--directory", str(out), "--configfile", str(settings)]
    )
    if not failed:
        show_scores(read_scores(out / "scores" / f"{name}.csv"), plan.titles)
        print(f"\nThe scores, tables and report.html are in {out}")
    return failed


def _definition(options: argparse.Namespace) -> dict[str, Any]:
    definition: dict[str, Any] = {"path": str(Path(options.file).absolute())}
    if options.xml:
        definition["xml"] = {"path": str(Path(options.xml).absolute())}
    for key in ("labels", "ignore", "nominal"):
        if names := split_names(getattr(options, key) or ""):
            definition[key] = names
    single = "group", "bags", "decimal", "encoding"
    return definition | {key: getattr(options, key) for key in single if getattr(options, key)}


def _read_overlay(path: str | None) -> Config:
    try:
        overlay = yaml.safe_load(Path(path).read_bytes()) if path else {}
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from error
    if not isinstance(overlay, dict | None):
        raise InputError(f"{path}: expected config keys with their values")
    return overlay or {}
