"""Running a command on one thread, and measuring it.

A small process stands between, since a child's peak memory starts from its parent's.
"""

import ctypes
import json
import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

RESULTS = Path("results", "benchmarks")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_SET_CHILD_SUBREAPER = 36


def measure(
    command: Sequence[object], folder: Path | None = None, **environment: str
) -> dict[str, Any]:
    """`wall_s`, `cpu_s` of all its processes, and `peak_mb` of the largest.

    What the command reports through `timed` takes their place.
    """
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    finished = subprocess.run(
        list(map(str, python_module(__name__, *command))),
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(paths)} | environment,
    )
    if finished.returncode:
        raise RuntimeError(f"failed: {' '.join(map(str, command))}\n{finished.stderr[-3000:]}")
    *lines, usage = finished.stdout.splitlines()
    reported = [line for line in lines if line.startswith('{"cpu_s"')]
    return json.loads(usage) | json.loads(reported[-1] if reported else "{}")


@contextmanager
def timed() -> Iterator[dict[str, Any]]:
    """Measures a block, without the imports before it. Fill the dict, then `report` it."""
    result: dict[str, Any] = {"cpu_s": 0.0}
    before = _peak_mb(resource.RUSAGE_SELF)
    start = time.process_time()
    yield result
    result["cpu_s"] = time.process_time() - start
    result["added_mb"] = _peak_mb(resource.RUSAGE_SELF) - before


def report(result: dict[str, Any]) -> None:
    print(json.dumps(result))


def python_module(module: str, *arguments: object) -> tuple[object, ...]:
    return sys.executable, "-m", module, *arguments


def machine() -> str:
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def _peak_mb(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    if sys.platform == "linux":
        # Processes that the command leaves behind, such as a fork server, count too.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    start = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    wall_s = time.perf_counter() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    report({"wall_s": wall_s, "cpu_s": cpu_s, "peak_mb": _peak_mb(resource.RUSAGE_CHILDREN)})
    sys.exit(status)
