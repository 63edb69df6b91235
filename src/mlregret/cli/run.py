"""`mlregret run`: Snakemake on our workflow, with our profile and our logger plugin."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from mlregret.core.locations import PROJECT
from mlregret.workflow.snakemake_adapter import parse_arguments, run_snakemake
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
    from mlregret.models.config import read_overlay

    given = parse_arguments(arguments)
    for path in given.configfile or ():
        read_overlay(path)
    verbose = bool(given.dryrun or given.verbose or given.logger)
    return run_workflow(arguments, given.workflow_profile or "default", verbose)


def start_workers(early: bool = True) -> None:
    """Start the workers early, so that they import their libraries while we import Snakemake."""
    # With --directory, a user's own learner is still found in the folder of the command.
    os.environ["MLREGRET_LEARNERS"] = str(Path.cwd())
    if early:
        warm_up()


def run_workflow(arguments: Sequence[str], profile: str = "default", verbose: bool = False) -> int:
    """Run our workflow, and return an exit status. `verbose` leaves the output to Snakemake."""
    # By its full path, or a folder of that name where the user works would take its place.
    shipped = PROJECT / "profiles" / profile / "config.yaml"
    is_shipped = profile.isalpha() and shipped.exists()
    ours = ["--workflow-profile", str(shipped) if is_shipped else profile]
    ours += [] if verbose else ["--logger", "mlregret"]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    # "--snakefile" takes one value, so targets may follow it.
    command = ["--snakefile", str(PROJECT / "Snakefile"), *arguments[:end], *ours, *arguments[end:]]
    return run_snakemake(command, profile)
