"""`mlregret compare`: write an overlay for one file, run the workflow on it, show the result."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mlregret.cli.arguments import LOSS_NAMES, add_cores, add_reading, reading_options
from mlregret.cli.members import add_members, with_members
from mlregret.cli.run import run_workflow, start_workers
from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.names import find_own_modules, fingerprint
from mlregret.data.labels.label_sources import split_names
from mlregret.experiment.datasets import SIDE_FILES
from mlregret.models import config as configs
from mlregret.storage.archives import read_header
from mlregret.storage.atomic import write_json
from mlregret.workflow.folder import STATE
from mlregret.workflow.plan import Plan

#: Compared beside the config's methods, unless the user chose others.
_RECOMMENDED = ["joint", "joint_independent"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the file and flags that `compare` takes."""
    methods = ", ".join(configs.load_config()["method_definitions"])
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--methods", metavar="A,B", help=f"default: joint and the paper's five. Of {methods}")
    add("--losses", metavar="A,B", help=f"beside hamming and subset. Of {LOSS_NAMES}")
    add("--costs", metavar="FILE", help="CSV with the columns label,false_positive,false_negative")
    add("--learning-curve", action="store_true", help="see if more labelled rows would help")
    add("--seed", type=int, metavar="N", help="default: 1")
    add("--out", metavar="DIR", help="default: mlregret-<name>")
    add("--name", help="the data set's name (default: the file's stem)")
    add_cores(parser)
    add("--configfile", metavar="YAML", help="more settings, such as limits and your own methods")
    splitting = parser.add_argument_group(
        "splitting the rows",
        "Or --time, to train on the earlier rows and test on the latest third.",
    )
    splitting.add_argument("--folds", type=int, metavar="N", help="default: 3")
    splitting.add_argument("--repeats", type=int, metavar="N", help="default: 1")
    add = splitting.add_mutually_exclusive_group().add_argument
    add("--stratify", action="store_true", help="give each label the same share in every fold")
    add("--fold-column", metavar="COLUMN", help="a column that gives each row's fold")
    add("--test", metavar="FILE", help="train on FILE and test on this, instead of folds")
    add_members(parser)
    add_reading(parser)


def run(options: argparse.Namespace) -> int:
    """Cross-validate the methods on the file, print the scores, and return the exit status."""
    start_workers()
    name = _dataset_name(options)
    overlay = _overlay(options, name)
    is_default = overlay.get("methods", "default") == "default"
    recommended = _RECOMMENDED if is_default else []
    configured = configs.load_config(overlay)["methods"]
    overlay["methods"] = list(dict.fromkeys([*recommended, *configured, "constant"]))
    overlay = with_members(overlay, options)
    plan = Plan(configs.load_config(overlay))
    out = Path(options.out or f"mlregret-{name}").absolute()
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out}: not a folder")

    reading = overlay["dataset_definitions"][name]
    may_be_partial = reading.get("blank") == "unknown" or "unknown" in reading
    if may_be_partial or "rules" in reading or (is_default and _may_be_large(plan, name)):
        # Some methods may not suit these data. Read them first, for a method that suits any.
        only_reading = [plan.prepared(name), "--quiet", "all"]
        if not _run_in(out, overlay | {"methods": ["constant"]}, options.cores, only_reading):
            return 1
        overlay["methods"] = _suited_methods(plan, read_header(out / plan.prepared(name)))
        plan = Plan(configs.load_config(overlay))
    if not _run_in(out, overlay, options.cores):
        return 1

    heading = f"{Path(options.test).name}, after training on {name}" if options.test else None
    _show(plan, out, name, heading)
    _show_copies(plan, out, name)
    print(f"\nThe scores, tables and report.html are in {out}")
    return 0


def _run_in(out: Path, overlay: dict[str, Any], cores: int, arguments: Sequence[str] = ()) -> bool:
    """Run the workflow in that folder under these settings, and say whether it succeeded."""
    file = out / STATE / f"{fingerprint(overlay)}.json"
    write_json(file, overlay)
    flags = ["--cores", str(cores), "--directory", str(out), "--configfile", str(file)]
    return run_workflow([*arguments, *flags]) == 0


def _dataset_name(options: argparse.Namespace) -> str:
    name = options.name or _name_of(Path(options.file))
    try:
        configs.check_dataset_name(name)
    except InputError as error:
        raise InputError(f"{error}; choose another with --name") from error
    return name


def _name_of(file: Path) -> str:
    """Name a data set after its file, without the brackets that Snakemake reads as its own."""
    stem = (file.with_suffix("") if file.suffix.lower() == ".gz" else file).stem
    is_unusable = configs.UNUSABLE_IN_PATHS.search(stem)
    return stem.translate(str.maketrans("{}<>", "()()")) if is_unusable else stem


def _overlay(options: argparse.Namespace, name: str) -> dict[str, Any]:
    """Return the user's config file, with the flags on top and with this data set alone."""
    _check_splitting(options)
    overlay = configs.read_overlay(options.configfile)
    for key in ("seed", "folds", "repeats", "costs"):
        if (value := getattr(options, key)) is not None:
            overlay[key] = value
    for key in ("methods", "losses"):
        if (names := getattr(options, key)) is not None:
            overlay[key] = split_names(names)
    if options.learning_curve:
        overlay["learning_curve"] = True
    if options.stratify:
        overlay["splitter"] = "stratified"
    if isinstance(overlay.get("costs"), str):
        overlay["costs"] = _absolute(overlay["costs"])
    definitions = {name: _dataset_definition(options)}
    return overlay | {"results": ".", "datasets": [name], "dataset_definitions": definitions}


def _check_splitting(options: argparse.Namespace) -> None:
    """Refuse flags that ask for two ways to split the rows."""
    if options.folds and (options.test or options.fold_column):
        raise InputError("--folds does not go with --test or --fold-column")
    for name in ("folds", "stratify", "fold_column"):
        if options.time and getattr(options, name):
            raise InputError(
                f"--{name.replace('_', '-')} does not go with --time, which trains on the earlier "
                "rows and tests on the latest"
            )


def _dataset_definition(options: argparse.Namespace) -> dict[str, Any]:
    """Return the config's entry for the user's file, as the flags describe it."""
    given = reading_options(options) | {"test": options.test, "fold_column": options.fold_column}
    definition: dict[str, Any] = {"path": _absolute(options.file)}
    for key, value in given.items():
        if value is not None:
            definition[key] = {"path": _absolute(value)} if key in SIDE_FILES else value
    return definition


def _absolute(path: str) -> str:
    """Spell a path so that it holds in the output folder too, where the workflow runs."""
    return str(Path(path).absolute())


def _may_be_large(plan: Plan, name: str) -> bool:
    """Say whether the data may pass a limit, going by a row's taking at least two bytes."""
    files = list(map(Path, plan.own_files(name)))
    limits = plan.config["limits"]
    most_rows = sum(file.stat().st_size for file in files) / 2
    is_text = all(file.suffix.lower() in (".csv", ".tsv", ".arff", ".xml") for file in files)
    return not is_text or most_rows > limits["label_sets"] or most_rows**2 > limits["dense_cells"]


def _suited_methods(plan: Plan, header: dict[str, Any]) -> list[str]:
    """Return the methods that can take the prepared data, and say why the others are left out."""
    from mlregret.models.fitting import check_can_obey

    about = header["description"]
    limits = Limits(**plan.config["limits"])
    find_own_modules()
    reasons = {}
    for name, method in plan.methods.items():
        try:
            method.model.check_data(about, limits, "the data")
            if "rules" in header:
                check_can_obey(method.model)
        except InputError as error:
            first_sentence = str(error).split(". ")[0]
            reasons[name] = first_sentence
    for why in dict.fromkeys(reasons.values()):
        names = ", ".join(name for name in reasons if reasons[name] == why)
        print(f"mlregret: leaving out {names} ({why})", file=sys.stderr)
    return [name for name in plan.titles if name not in reasons]


def _show(plan: Plan, out: Path, name: str, heading: str | None) -> None:
    """Print the report's opening, and then the scores."""
    from mlregret.experiment.prepared import read_prepared_labels
    from mlregret.experiment.scores import read_with_diagnostics
    from mlregret.presentation.opening import opening
    from mlregret.presentation.terminal import show_scores

    titles = plan.titles
    table = out / "scores" / f"{name}.csv"
    (scores,) = read_with_diagnostics([table], [out / "diagnostics" / f"{name}.json"])
    first_lines = opening(scores, titles, read_prepared_labels(out / plan.prepared(name)).training)
    print("", first_lines.headline, *first_lines.lines, sep="\n")
    if plan.with_curves:
        from mlregret.presentation.learning_curve import curve_sentence, read_curve

        points = read_curve(out / "learning_curve" / f"{name}.csv")
        print(curve_sentence(points, scores, titles[plan.curve_method]))
    show_scores(scores, titles, heading=heading)


def _show_copies(plan: Plan, out: Path, name: str) -> None:
    """Tell the user if test rows recur among their training rows."""
    from mlregret.experiment.copies import count_copies
    from mlregret.experiment.splits import read_splits

    first_repeat = plan.design(name, first=1, last=plan.folds(name))
    copies, rows = count_copies(read_splits([out / plan.prepared(name)], first_repeat))
    if copies:
        # No group spans a given split.
        by_group = "keep copies in one fold with --group, or " if first_repeat.folds > 1 else ""
        print(
            f"\n{copies:,} of {rows:,} test rows have a copy (the same features) among their "
            "training rows, which favours methods that memorise. If copies will recur in real "
            f"use, do nothing. If not, {by_group}remove the repeats."
        )
