"""What happens before a run's first job and after a failed run's last."""

import fcntl
import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, NoReturn

from mlregret.core.errors import InputError
from mlregret.experiment.config import Config, load_config
from mlregret.experiment.specs import RAW
from mlregret.workflow.job import NOTES, STARTED, tell
from mlregret.workflow.plan import Plan

_held_locks: list[IO[str]] = []


def stop(message: str) -> NoReturn:
    tell(message)
    sys.exit(1)


def make_plan(overlay: Config) -> Plan:
    try:
        return Plan(load_config(overlay))
    except InputError as error:
        stop(str(error))


def start_run(plan: Plan, jobs: Iterable[Any]) -> None:
    """`jobs` are those that Snakemake is about to run."""
    _lock_folder()
    shutil.rmtree(NOTES, ignore_errors=True)
    jobs = list(jobs)
    inputs = {str(path) for job in jobs for path in job.input}
    try:
        for path, source in plan.sources.items():
            if path in inputs:
                source.check()
        if any("model" in job.wildcards_dict for job in jobs):
            _check_own_methods(plan)
    except InputError as error:
        stop(str(error))
    for job in jobs:
        for output in map(Path, job.output):
            # Left by a job that was killed while writing.
            for partial in output.parent.glob(".*.partial"):
                partial.unlink(missing_ok=True)
    tell(STARTED)


def _lock_folder() -> None:
    """Unlike Snakemake's own lock, this one ends with the process, even after SIGKILL."""
    NOTES.parent.mkdir(parents=True, exist_ok=True)
    _held_locks.append((NOTES.parent / "lock").open("w"))
    try:
        fcntl.flock(_held_locks[-1], fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        stop(f"another run is at work in {Path.cwd()}; run the same command when it has ended")


def _check_own_methods(plan: Plan) -> None:
    """The default methods need no check, which spares importing scikit-learn."""
    defaults = load_config()["method_definitions"]
    for name, method in plan.methods.items():
        if plan.config["method_definitions"][name] != defaults.get(name):
            from mlregret.experiment.estimators import check_method

            check_method(name, method)


def explain_failure() -> None:
    notes = sorted(json.loads(path.read_bytes()) for path in NOTES.glob("*.json"))
    for message in dict.fromkeys(message for missing, message in notes if not missing):
        tell(message)
    if files := [message for missing, message in notes if missing]:
        tell(
            f"{len(files)} data file(s) could not be fetched; all that needs none of them is built."
        )
        for message in files:
            tell(f"  {message}")
        tell(
            f"Put them at those paths (under {RAW.absolute()}), or in a folder named by "
            "MLREGRET_MIRROR or the config key mirrors. Then run the same command again."
        )
