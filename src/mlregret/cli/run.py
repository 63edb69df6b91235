"""`mlregret run`: Snakemake on our workflow, with our profile and our logger plugin."""

import argparse
import io
import os
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import NoReturn

from mlregret.core.errors import InputError
from mlregret.core.locations import PROJECT
from mlregret.workflow.worker import warm_up


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "mlregret run [TARGET ...] [Snakemake's arguments]"
    parser.epilog = (
        "With no target: the whole paper. Targets: synthetic, table1 to table4, figure1, diff, "
        "theory, report, audit, scoreboard, or a data set's name. Useful arguments, after the "
        "targets: --cores N, --dry-run, --configfile FILE, --config KEY=VALUE, and --verbose for "
        "all of Snakemake's output."
    )


def run(arguments: Sequence[str]) -> int:
    start_workers(early=not {"-n", "--dry-run", "--dryrun"} & set(arguments))
    from snakemake.cli import get_argument_parser

    from mlregret.experiment.config import read_overlay

    def refuse(message: str) -> NoReturn:
        raise InputError(message)

    parser = get_argument_parser()
    parser.error = refuse
    given = parser.parse_args(arguments)
    for path in given.configfile or ():
        read_overlay(path)
    is_plain = given.dryrun or given.verbose or given.logger
    return run_workflow(arguments, given.workflow_profile or "default", plain=bool(is_plain))


def start_workers(early: bool = True) -> None:
    """Early, so that they import their libraries while we import Snakemake."""
    # With --directory, a user's own learner is still found in the folder of the command.
    os.environ["MLREGRET_LEARNERS"] = str(Path.cwd())
    if early:
        warm_up()


def run_workflow(arguments: Sequence[str], profile: str = "default", plain: bool = False) -> int:
    """`plain` leaves the output to Snakemake."""
    from snakemake import cli

    # By its full path, or a folder of that name where the user works would take its place.
    shipped = PROJECT / "profiles" / profile / "config.yaml"
    ours = [
        "--workflow-profile",
        str(shipped) if profile.isalpha() and shipped.exists() else profile,
    ]
    ours += [] if plain else ["--logger", "mlregret"]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    # "--snakefile" takes one value, so targets may follow it.
    command = ["--snakefile", str(PROJECT / "Snakefile"), *arguments[:end], *ours, *arguments[end:]]
    try:
        with redirect_stderr(io.StringIO()):  # it announces the profile
            parser, parsed = cli.parse_args(command)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot use the profile '{profile}': {error}") from error
    try:
        return 0 if cli.args_to_api(parsed, parser) else 1
    except SystemExit as stopped:
        return 1 if stopped.code else 0
