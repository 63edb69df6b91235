"""`mlregret run`: Snakemake on our workflow, with our profile and our logger plugin."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from mlregret.core.locations import PROJECT
from mlregret.workflow.snakemake_adapter import parse_arguments, run_snakemake
from mlregret.workflow.worker import warm_up


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe `run` for --help. Its arguments are left to Snakemake's own parser."""
    parser.usage = "mlregret run [TARGET ...] [Snakemake's arguments]"
    parser.epilog = (
        "With no target: the whole paper. Targets: synthetic, table1 to table4, figure1, diff, "
        "theory, report, audit, scoreboard, or a data set's name. Useful arguments, after the "
        "targets: --cores N, --dry-run, --configfile FILE, --config KEY=VALUE, and --verbose for "
        "all of Snakemake's output."
    )


def run(arguments: Sequence[str]) -> int:
    """Run the workflow with these arguments of Snakemake's, and return the exit status."""
    is_dry_run = any(flag in arguments for flag in ("-n", "--dry-run", "--dryrun"))
    start_workers(early=not is_dry_run)
    from mlregret.models.config import read_overlay

    given = parse_arguments(arguments)
    for path in given.configfile or ():
        read_overlay(path)  # to refuse a bad one in our words, before Snakemake does in its
    verbose = bool(given.dryrun or given.verbose or given.logger)
    return run_workflow(arguments, profile=given.workflow_profile or "default", verbose=verbose)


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
    if not verbose:
        ours += ["--logger", "mlregret"]
    # Our flags go after the user's, but before "--", which only targets may follow.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    # "--snakefile" takes one value, so targets may follow it.
    command = ["--snakefile", str(PROJECT / "Snakefile"), *arguments[:end], *ours, *arguments[end:]]
    return run_snakemake(command, profile)
