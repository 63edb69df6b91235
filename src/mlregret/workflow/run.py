"""One run of the workflow: what happens before its first job, in each, and after its last."""

import json
import shutil
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from logging import ERROR, INFO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from mlregret.core.errors import InputError, explain
from mlregret.core.names import fingerprint
from mlregret.core.yaml_files import refuse_repeated_keys
from mlregret.experiment.datasets import RAW
from mlregret.models.config import Config, load_config
from mlregret.models.methods import Method
from mlregret.storage.atomic import write_json
from mlregret.workflow import folder, worker
from mlregret.workflow.display import PREFIX, SECONDS_BETWEEN_LINES, Display
from mlregret.workflow.folder import NOTES
from mlregret.workflow.job import Files, Job
from mlregret.workflow.messages import Message
from mlregret.workflow.plan import Plan
from mlregret.workflow.progress import Activity, Progress
from mlregret.workflow.snakemake_adapter import Engine, PlannedJob, logger

if TYPE_CHECKING:
    from filelock import BaseFileLock


def tell(message: str, level: int = INFO) -> None:
    """Show the user one line, through Snakemake's logger."""
    line = PREFIX + " ".join(message.splitlines())
    logger().log(level, line, extra={"mlregret": "message"})


def stop(message: str) -> NoReturn:
    """End the run with a message of one line, and no traceback."""
    tell(message, ERROR)
    sys.exit(1)


def _check_methods(methods: dict[str, Method]) -> None:
    from mlregret.models.pipelines import check_method  # only a worker imports scikit-learn

    for name, method in methods.items():
        check_method(name, method)


def _remove_unfinished_files(jobs: list[PlannedJob]) -> None:
    """Remove, beside these jobs' outputs, what a job left that was killed while writing."""
    for parent in {Path(path).parent for job in jobs for path in job.outputs}:
        for unfinished in parent.glob(".*.partial"):
            unfinished.unlink(missing_ok=True)


def _display(engine: Engine) -> Display | None:
    """Return the display of our logger plugin, which plain `snakemake` does not load."""
    for handler in engine.log_handlers():
        if hasattr(handler, "display"):
            return handler.display
    return None


class Run:
    """What the Snakefile calls as a run starts, for each of its jobs, and as it ends."""

    plan: Plan
    results: folder.ResultsFolder
    _progress: Progress
    _lock: "BaseFileLock"  #: on the working folder, from `start` on
    _ended: threading.Event  #: stops the thread that shows progress
    _announcing: threading.Lock  #: so that no two threads announce one data set
    _is_interrupted: bool  #: Ctrl-C or SIGTERM has come
    _only_shows: bool  #: the one job to do prints results that are there already

    def __init__(self, overlay: Config, config_files: list[Path]) -> None:
        worker.collect_garbage_rarely()
        try:
            for file in config_files:
                refuse_repeated_keys(file)
            self.plan = Plan(load_config(overlay))
        except InputError as error:
            stop(explain(error))
        self.results = folder.ResultsFolder(self.plan.config["results"])
        self._progress = Progress(self.plan)
        self._ended = threading.Event()
        self._announcing = threading.Lock()
        self._is_interrupted = False
        self._only_shows = False

    def start(self, engine: Engine) -> None:
        """Lock the folder, refuse a run that cannot go well, and begin to show progress."""
        engine.lift_local_rate_limit()
        jobs = engine.jobs_to_run()
        self._only_shows = len(jobs) == 1 and not jobs[0].outputs
        try:
            self._lock = folder.lock()
            self._check(jobs)
        except InputError as error:
            stop(explain(error))
        shutil.rmtree(NOTES, ignore_errors=True)
        _remove_unfinished_files(jobs)
        self._progress = Progress(self.plan, jobs, cores=engine.cores(), is_local=engine.is_local())
        if threading.current_thread() is threading.main_thread():
            for stopping in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stopping, self._interrupt)
        threading.Thread(target=self._show_progress, args=(_display(engine),), daemon=True).start()

    def launch(self, input: Files, output: Files, log: str, params: dict[str, Any]) -> None:
        """Run the job's script in a worker."""
        context = params.get("context") or {}
        job = Job(
            input=input,
            output=output,
            settings=params["settings"],
            context=context,
            log=Path(log),
            receipts=self.results.receipts,
        )
        activity = Activity(context.get("about", ""))

        def listen(message: Message) -> None:
            activity.hear(message)
            if message.kind == "say" or (message.kind == "result" and self._progress.is_long):
                tell(message.text)

        self._announce()
        if self._only_shows:
            # Showing finished results need not wait for the server to import the learners.
            failure = worker.run_here(job.run)
        else:
            worker.warm_up()
            self._progress.running[log] = activity
            failure = None if self._is_interrupted else worker.run_in_worker(job.run, listen)
            del self._progress.running[log]
        if self._is_interrupted:
            raise InputError("stopped")
        if failure:
            self._note(failure, blame=context.get("blame"), log=job.log)
            raise InputError(failure.text)

    def succeed(self, engine: Engine) -> None:
        """End a run whose jobs all succeeded, and name any tables left from other settings."""
        if outdated := self.results.mark_outdated(engine.all_outputs(), self.plan.fingerprint):
            names = ", ".join(dict.fromkeys(Path(name).stem for name in outdated))
            tables = self.plan.path("tables")
            tell(f"left by an earlier run under other settings, in {tables}: {names}")
        self._end()

    def fail(self) -> None:
        """End a run that was stopped or had failed jobs, and say what to do."""
        self._end()
        if self._is_interrupted:
            tell("stopped; the same command goes on from here", ERROR)
            return
        notes = sorted(json.loads(path.read_bytes()) for path in NOTES.glob("*.json"))
        failures = [message for is_missing_file, message in notes if not is_missing_file]
        files = [message for is_missing_file, message in notes if is_missing_file]
        for message in dict.fromkeys(failures):
            tell(message, ERROR)
        if files:
            tell(f"{len(files)} data file(s) could not be fetched; the rest is built.", ERROR)
            for message in files:
                tell(f"  {message}", ERROR)
            tell(
                f"Put them at those paths (under {RAW.absolute()}), or in a folder named by "
                "MLREGRET_MIRROR or the config key mirrors. Then run the same command again.",
                ERROR,
            )

    def _check(self, jobs: list[PlannedJob]) -> None:
        """Refuse a run that would overwrite a user's file, or has bad data or a broken method."""
        sources = self.plan.sources
        defined = self.plan.config["method_definitions"]
        outputs = [path for job in jobs for path in job.outputs if path not in sources]
        self.results.check_overwriting(outputs, [job.log for job in jobs if job.log])
        for path in {path for job in jobs for path in job.inputs} & sources.keys():
            sources[path].check()
        # The default methods need no check, which spares the wait for scikit-learn.
        defaults = load_config()["method_definitions"]
        changed = {
            name: method
            for name, method in self.plan.methods.items()
            if defined[name] != defaults.get(name)
        }
        will_fit = any("model" in job.wildcards for job in jobs)
        if changed and will_fit:
            worker.warm_up()
            failure = worker.run_in_worker(partial(_check_methods, changed), listen=lambda _: None)
            if failure:
                raise InputError(failure.text)

    def _note(self, failure: Message, blame: str | None, log: Path) -> None:
        """Keep a job's failure for `fail` to sum up. `blame` names the data set and method."""
        message = f"{blame}, {failure.text} (log: {log.absolute()})" if blame else failure.text
        self._progress.failed.add(str(log))
        is_missing_file = failure.kind == "missing"
        if not is_missing_file:
            tell(message, ERROR)
        with suppress(OSError):  # the disk may be full
            write_json(NOTES / f"{fingerprint(message)}.json", [is_missing_file, message])

    def _announce(self) -> None:
        with self._announcing:
            for sentence in self._progress.announcements():
                tell(sentence)

    def _show_progress(self, display: Display | None) -> None:
        interval = display.interval if display else SECONDS_BETWEEN_LINES
        while not self._ended.wait(interval):
            self._announce()
            text, share = self._progress.status()
            # Other jobs are quick, and some of them print tables that a bar would run into.
            is_quiet = not any(activity.about for activity in list(self._progress.running.values()))
            hidden = display and display.draws_bar and is_quiet
            logger().info("" if hidden else text, extra={"mlregret": "status", "share": share})

    def _interrupt(self, *_: object) -> None:
        is_first = not self._is_interrupted
        self._is_interrupted = True
        worker.stop_workers()
        if is_first:
            raise KeyboardInterrupt

    def _end(self) -> None:
        self._ended.set()
        self._lock.release()
