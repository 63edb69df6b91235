"""All that we use of Snakemake beyond its documented interface.

Any release of Snakemake may change these. tests/workflow/test_snakemake_adapter.py then says which.
Snakemake is imported late, because it imports our logger plugin, which imports this file.
"""

import io
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from functools import partial
from logging import Handler, Logger, LogRecord
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from mlregret.core.errors import InputError

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

#: How Snakemake begins to say that everything is up to date.
NOTHING_TO_DO = "Nothing to be done"


class PlannedJob(NamedTuple):
    """A job that Snakemake has chosen to run, in plain values."""

    rule: str
    wildcards: dict[str, str]
    inputs: list[str]
    outputs: list[str]
    log: str  #: empty if the job has none
    is_finished: Callable[[], bool]


class Engine:
    """Snakemake's `workflow` object, once it has chosen the jobs of a run."""

    def __init__(self, workflow: "Workflow") -> None:
        self._workflow = workflow

    def jobs_to_run(self) -> list[PlannedJob]:
        """List the jobs whose outputs are missing or out of date."""
        dag = self._workflow.dag
        return [
            PlannedJob(
                rule=job.rule.name,
                wildcards=dict(job.wildcards_dict),
                inputs=list(map(str, job.input)),
                outputs=list(map(str, job.output)),
                log=str(job.log[0]) if job.log else "",
                is_finished=partial(dag.finished, job),
            )
            for job in dag.needrun_jobs()
        ]

    def all_outputs(self) -> list[str]:
        """List the files that the targets need, whether or not they were up to date."""
        return [str(path) for job in self._workflow.dag.jobs for path in job.output]

    def cores(self) -> int:
        """Return the number of cores that the run was given."""
        return self._workflow.resource_settings.cores or 1

    def is_local(self) -> bool:
        """Say whether the jobs run on this machine, and not on a cluster."""
        return self._workflow.local_exec

    def log_handlers(self) -> list[Handler]:
        """List the handlers of Snakemake's log, among them any plugin's."""
        return self._workflow.logger_manager.get_log_handlers()

    def lift_local_rate_limit(self) -> None:
        """Let jobs on this machine start as fast as they can."""
        # With a limit, each finished job adds a timer that re-evaluates all jobs every second.
        if self.is_local():
            self._workflow.scheduler.job_rate_limiter = None


def has_rule(workflow: "Workflow", name: str) -> bool:
    """Say whether a rule of this name has been defined so far."""
    return workflow.is_rule(name)


def config_files(workflow: "Workflow") -> list[Path]:
    """List the files that were given with --configfile."""
    return list(map(Path, workflow.overwrite_configfiles))


def logger() -> Logger:
    """Return Snakemake's own logger, whose records reach the logger plugins."""
    import snakemake.logging

    return snakemake.logging.logger


def unknown_target(record: LogRecord) -> str | None:
    """Return the target for which there is no rule, if that is what the record says."""
    if getattr(record, "exception", None) != "MissingRuleException":
        return None
    rest = record.getMessage().partition("No rule to produce ")[2]
    return rest.partition(" (if you use")[0].strip()


def announces_jobs(record: LogRecord) -> bool:
    """Say whether the record is the table of jobs with which a run begins."""
    return getattr(record, "event", None) == "run_info"


def is_remark(record: LogRecord) -> bool:
    """Tell free text from the records about a job or the run's state."""
    return not hasattr(record, "event")


def parse_arguments(arguments: Sequence[str]) -> Namespace:
    """Parse a command line, without any profile, and raise InputError if it is wrong."""
    from snakemake import cli

    def refuse(message: str) -> NoReturn:
        raise InputError(message)

    parser = cli.get_argument_parser()
    parser.error = refuse
    return parser.parse_args(arguments)


def run_snakemake(arguments: Sequence[str], profile: str) -> int:
    """Run Snakemake in this process, and return an exit status. `profile` is for the message."""
    from snakemake import cli

    try:
        with redirect_stderr(io.StringIO()):  # it announces the profile
            parser, parsed = cli.parse_args(arguments)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot use the profile '{profile}': {error}") from error
    try:
        return 0 if cli.args_to_api(parsed, parser) else 1
    except SystemExit as stopped:
        return 1 if stopped.code else 0
