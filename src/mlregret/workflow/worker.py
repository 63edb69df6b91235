"""Work in a process of its own, which can be stopped at once, and whose death can be explained."""

import atexit
import fcntl
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from mlregret.core.errors import Unavailable, explain
from mlregret.core.locations import keep_compiled_code_in_cache
from mlregret.core.messages import LOGGER, InputWarning, with_flags
from mlregret.workflow.messages import Message, report

_SECONDS_BETWEEN_PROGRESS = 0.2
# Starting a process polls all the others. A second thread to read one's exit status would get 255.
_POLLING = threading.Lock()


def set_up_process() -> None:
    """Use one thread, as more would change last digits. Call this before numpy is imported."""
    keep_compiled_code_in_cache()
    names = "OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS VECLIB_MAXIMUM_THREADS"
    os.environ.update(dict.fromkeys(names.split(), "1"))


@cache
def collect_garbage_rarely() -> None:
    """Save a second of collecting garbage, in the process that only imports and schedules."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@cache
def warm_up() -> None:
    """Start the process that imports the libraries once, and from which workers are forked."""
    set_up_process()
    collect_garbage_rarely()
    # Each worker imports the main script again.
    main = ["snakemake.cli"] if Path(sys.argv[0]).name == "snakemake" else []
    forkserver.set_forkserver_preload([*main, "mlregret.workflow.preload"])
    resource_tracker.ensure_running()
    # It inherits the mask, and so prints no traceback if Ctrl-C comes while it imports.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    forkserver.ensure_running()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    atexit.register(stop_workers)


def run_in_worker(
    work: Callable[[], object],
    listen: Callable[[Message], None],
    start: str = "forkserver",
    after_fork: Callable[[], None] = lambda: None,
) -> Message | None:
    """Do the work in a new process, and return any failure. `after_fork` may start threads."""
    context: Any = multiprocessing.get_context(start)
    ours, theirs = context.Pipe(duplex=False)
    lifeline, held = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(work, theirs, lifeline, held))
    with _POLLING:
        process.start()
    theirs.close()
    lifeline.close()
    failure = None
    stage = ""
    try:
        after_fork()
        # A learner's own subprocesses may hold the pipe open after the worker's death.
        while ours in multiprocessing.connection.wait([ours, process.sentinel]):
            message = ours.recv()
            stage = f"{message.text}: " if message.kind == "stage" else stage
            if message.kind in ("failure", "missing"):
                failure = message
            else:
                listen(message)
    except EOFError:
        pass
    except BaseException:
        _kill_with_descendants(process.pid)
        raise
    finally:
        with _POLLING:
            process.join()
        held.close()
    if failure or not process.exitcode:
        return failure
    return Message("failure", stage + _cause_of_death(process.exitcode))


def run_here(work: Callable[[], object]) -> Message | None:
    """Do the work in this process, and return any failure."""
    try:
        work()
    except Exception as error:
        return Message("missing" if isinstance(error, Unavailable) else "failure", explain(error))
    return None


def stop_workers() -> None:
    """Kill the fork server, its workers, and whatever their learners have started."""
    for server in psutil.Process().children():
        with suppress(psutil.Error):
            if "multiprocessing.forkserver" in " ".join(server.cmdline()):
                _kill_with_descendants(server.pid)
                server.wait()


def _kill_with_descendants(pid: int) -> None:
    """Kill a process and its descendants in our session, which spares `atomic`'s clean-up."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        root.suspend()
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error, ProcessLookupError):
                if process is root or os.getsid(process.pid) == os.getsid(0):
                    process.kill()


def _die_when_closed(lifeline: Connection) -> None:
    """Have the kernel kill this process when the pipe's other end closes, as a death closes it.

    A watching thread would not run during a compiled loop, and the parent-death signal would
    follow the fork server instead of the command.
    """
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    else:
        signal.signal(signal.SIGIO, lambda *_: os._exit(1))
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if lifeline.poll():  # it has closed already
        os._exit(1)


def _cause_of_death(code: int) -> str:
    if code == -signal.SIGKILL:
        return "the process was killed, most likely for lack of memory"
    if code < 0:
        return f"the process died of {signal.Signals(-code).name}"
    return f"the process ended with status {code}"


class _Forwarder(logging.Handler):
    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe
        self._last_progress = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        kind = getattr(record, "kind", "progress" if hasattr(record, "share") else "say")
        if kind == "progress":
            if time.monotonic() < self._last_progress + _SECONDS_BETWEEN_PROGRESS:
                return
            self._last_progress = time.monotonic()
        text = with_flags(record.getMessage())
        self._pipe.send(Message(kind, text, getattr(record, "share", 0.0)))


def _work(
    work: Callable[[], object], pipe: Connection, lifeline: Connection, held: Connection
) -> None:
    held.close()  # The command alone holds this end.
    _die_when_closed(lifeline)
    # Python's own handler would wait for a compiled loop to end. The parent stops us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    LOGGER.addHandler(_Forwarder(pipe))
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = False
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, InputWarning):
            report("say", f"warning: {message}")
        else:
            show_others(message, category, *place, **more)

    warnings.showwarning = show
    if failure := run_here(work):
        report(*failure)
