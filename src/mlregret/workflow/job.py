"""The frame around every script: its log, and one plain line if it fails."""

import gc
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError, Unavailable
from mlregret.storage.atomic import write_json

#: Starts every line meant for the user, so that the CLI can pick them out of Snakemake's output.
PREFIX = "mlregret: "
STARTED = "starting"
#: Notes from this run's failed jobs, for the message at its end.
NOTES = Path(".snakemake", "mlregret", "notes")


@dataclass(frozen=True)
class Job:
    input: Any
    output: Any
    settings: dict[str, Any]  #: a change in these reruns the job
    context: dict[str, Any]  #: what cannot change its result, such as limits and mirrors


def tell(message: str) -> None:
    print(PREFIX + " ".join(message.splitlines()), file=sys.stderr, flush=True)


@contextmanager
def snakemake_job() -> Iterator[Job]:
    """Scripts import the library inside this frame, where it is quicker and errors are logged."""
    # Collecting garbage while importing scikit-learn, and again at exit, costs a second per job.
    gc.set_threshold(200_000)
    snakemake = sys.modules["__main__"].snakemake
    parameters, log = dict(snakemake.params.items()), Path(snakemake.log[0])
    context = parameters.get("context", {})
    try:
        with log.open("w", encoding="utf-8") as stream, redirect_stderr(stream):
            try:
                yield Job(
                    snakemake.input, snakemake.output, parameters.get("settings", {}), context
                )
            except Exception:
                traceback.print_exc()
                raise
            print("done", file=stream)
    except Exception as error:
        _report(error, context.get("about"), log)
        sys.exit(1)
    gc.freeze()


def _report(error: Exception, about: str | None, log: Path) -> None:
    if isinstance(error, OSError):
        cause = (
            f"{error.filename or log}: {error.strerror}. Mend that, and run the same command again."
        )
    elif isinstance(error, InputError):
        cause = str(error)
    else:
        cause, about = f"{type(error).__name__}: {error}", about or "a job failed"
    message = f"{about}, {cause} (log: {log.absolute()})" if about else cause
    missing = isinstance(error, Unavailable)
    if not missing:
        tell(message)
    with suppress(OSError):  # the disk may be full
        write_json(NOTES / f"{os.uname().nodename}-{os.getpid()}.json", [missing, message])
