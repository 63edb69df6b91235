"""Work in a process of its own, which can be stopped at once, and whose death can be explained."""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from mlregret.core.errors import Unavailable, explain
from mlregret.core.locations import keep_compiled_code_in_cache
from mlregret.workflow.messages import Message, forwarded_to, report

#: Workers need Unix. Windows has neither a fork server nor the signals that stop them.
HAS_WORKERS = hasattr(os, "fork")

_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# Starting a process polls all the others. A second thread to read one's exit status would get 255.
_POLLING = threading.Lock()


def set_up_process() -> None:
    """Use one thread, as more would change last digits. Call this before numpy is imported."""
    keep_compiled_code_in_cache()
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))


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
    with _ctrl_c_held_back():
        forkserver.ensure_running()
    atexit.register(stop_workers)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Keep Ctrl-C from a Python started inside the block, lest its imports end in a traceback."""
    resource_tracker.ensure_running()  # first, since starting it lets Ctrl-C through again
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # children inherit this
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def run_in_worker(
    work: Callable[[], object],
    listen: Callable[[Message], None],
    start: str = "forkserver",
    after_start: Callable[[], None] = lambda: None,
) -> Message | None:
    """Do the work in a new process, hand its messages to `listen`, and return any failure.

    `start` is a start method of multiprocessing; all but "fork" pickle the work. `after_start` is
    called once the process exists, and so may start threads.
    """
    context: Any = multiprocessing.get_context(start)
    inbox, outbox = context.Pipe(duplex=False)
    # Nothing is sent on this pipe. The worker dies when our end closes, as our death closes it.
    lifeline, our_end = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(work, outbox, lifeline, our_end))
    with _POLLING, _ctrl_c_held_back() if start == "spawn" else nullcontext():
        process.start()
    outbox.close()
    lifeline.close()
    failure = None
    stage = ""
    try:
        after_start()
        for message in _messages(inbox, process.sentinel):
            if message.kind == "stage":
                stage = f"{message.text}: "
            if message.kind in ("failure", "missing"):
                failure = message
            else:
                listen(message)
    except BaseException:
        _kill_with_descendants(process.pid)
        raise
    finally:
        with _POLLING:
            process.join()
        our_end.close()
    if failure or not process.exitcode:
        return failure
    return Message("failure", stage + _cause_of_death(process.exitcode))


def _messages(inbox: Connection, sentinel: int) -> Iterator[Message]:
    """Yield what a worker sends, until its sentinel shows that it has ended."""
    with suppress(EOFError):
        # A learner's own subprocesses may hold the pipe open after the worker's death.
        while inbox in multiprocessing.connection.wait([inbox, sentinel]):
            yield inbox.recv()


def run_here(work: Callable[[], object]) -> Message | None:
    """Do the work in this process, and return any failure."""
    try:
        work()
    except Exception as error:
        kind = "missing" if isinstance(error, Unavailable) else "failure"
        return Message(kind, explain(error))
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
    import fcntl  # here, so that Windows can import the rest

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


def _work(
    work: Callable[[], object], outbox: Connection, lifeline: Connection, parents_end: Connection
) -> None:
    """Be the worker: do the work, and send the parent its messages and any failure."""
    parents_end.close()  # our copy, which would keep the lifeline open
    _die_when_closed(lifeline)
    # Python's own handler would wait for a compiled loop to end. The parent stops us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with forwarded_to(outbox.send):
        if failure := run_here(work):
            report(failure.kind, failure.text)
